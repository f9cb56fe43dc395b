// Reads all the rows of some time, and stores nothing.
import { sum } from 'd3-array';
import { tile, toTime, toUnits } from '../../core/grid.js';
import type { Learned } from '../../core/ledger.js';
import { keptRowsOf, type Row } from '../../core/row.js';
import { type Span, widthOf } from '../../core/span.js';
import { readAnswer } from '../../source/read-answer.js';
import type { Source } from '../../source/source.js';
import { type Stream, widestWindow } from '../../sync/stream.js';

type RowIdentity = Pick<Row, 'keyHash' | 'rowHash' | 'at'>;

export interface OpenStream {
  readonly source: Source;
  readonly stream: Stream;
  readonly learned: Learned;
  readonly now: number;
}

export interface WholeReading {
  /** As they would be stored. Some may lie outside the time that was asked for. */
  readonly rows: readonly RowIdentity[];
  /** Why rows may be lacking. */
  readonly problem: string | null;
}

const joined = (parts: readonly WholeReading[]): WholeReading => ({
  rows: parts.flatMap(({ rows }) => rows),
  problem: parts.find(({ problem }) => problem !== null)?.problem ?? null,
});

async function readOnce({ source, stream, learned, now }: OpenStream, units: Span, divideAt?: number) {
  const { window, total_is, count } = stream.source;
  const span = toTime(stream.grid, units);
  const isOpen = window.end === 'open';
  let rows: RowIdentity[] = [];
  let isPastEnd = false;
  const sink = {
    append(page: readonly Row[]) {
      isPastEnd ||= isOpen && page.some(({ at }) => at !== null && at >= span.end);
      for (const { keyHash, rowHash, at } of keptRowsOf(page)) rows.push({ keyHash, rowHash, at });
    },
    restart() {
      rows = [];
      isPastEnd = false;
    },
  };
  const request = {
    span,
    partition: stream.partition,
    now,
    divideAt,
    habits: { ...learned.paging },
    retryTimeouts: true,
    isIndivisible: widthOf(units) === 1,
    hasEnough: isOpen ? () => isPastEnd : undefined,
  };
  const answer = await readAnswer(source, request, sink);
  const served = sum(answer.pages, (page) => page.rows);
  const total = (total_is === 'exact' || count) && !learned.totalExcess ? answer.total : null;
  const isAtCap = !divideAt && total === null && served === (window.row_cap ?? learned.rowCap);
  const short =
    served < (total ?? 0) ? `${served} of ${total} rows came` : isAtCap ? `${served} rows are the cap` : null;
  return {
    rows,
    served,
    failure: answer.failure?.message ?? answer.misfit,
    cut: isPastEnd ? null : (answer.cut ?? (answer.failure?.kind === 'too_large' ? answer.failure.message : short)),
  };
}

/** An answer that is cut, or that `seemsCut`, is asked for in halves, or by `window.split_by`. */
async function readUnits(opened: OpenStream, units: Span, seemsCut: SeemsCut, wider = Infinity): Promise<WholeReading> {
  const { rows, served, failure, cut } = await readOnce(opened, units);
  if (failure && !cut) return { rows: [], problem: failure };
  // A half with fewer rows than the whole had is under any cap that the source keeps to itself.
  const isSuspect =
    served > 0 && (served >= wider || wider === Infinity) && seemsCut(rows, toTime(opened.stream.grid, units));
  if (!cut && !isSuspect) return { rows, problem: null };
  if (widthOf(units) > 1) {
    const middle = units.start + Math.floor(widthOf(units) / 2);
    const first = await readUnits(opened, { start: units.start, end: middle }, seemsCut, served);
    return first.problem
      ? first
      : joined([first, await readUnits(opened, { start: middle, end: units.end }, seemsCut, served)]);
  }
  if (served === 0 || Object.keys(opened.stream.source.window.split_by ?? {}).length === 0)
    return { rows, problem: cut };
  const divided = await readOnce(opened, units, cut ? served : served + 1);
  return { rows: divided.rows, problem: divided.failure ?? divided.cut };
}

/** Whether an answer's rows look like only some of those of its window. */
export type SeemsCut = (rows: readonly RowIdentity[], window: Span) => boolean;

export async function readWholeSpan(
  opened: OpenStream,
  span: Span,
  seemsCut: SeemsCut = () => false,
): Promise<WholeReading> {
  const { source, grid } = opened.stream;
  const parts: WholeReading[] = [];
  for (const window of tile(grid, span, widestWindow(source, opened.learned.maxSpan))) {
    parts.push(await readUnits(opened, toUnits(grid, window), seemsCut));
    if (parts.at(-1)?.problem) break;
  }
  return joined(parts);
}
