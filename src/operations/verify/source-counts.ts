// What a source counts in some time, and where that differs from the stored rows.

import type { SourceConfig } from '../../config/dataset.js';
import { BudgetSpent } from '../../core/budget-spent.js';
import { Failure } from '../../core/failure.js';
import { createGrid, tile, toTime, toUnits } from '../../core/grid.js';
import { isoSpanOf } from '../../core/iso.js';
import { intersection, type Span, widthOf } from '../../core/span.js';
import type { Sources } from '../../source/open-sources.js';
import type { DatasetContext } from '../../sync/context.js';
import { readLedger } from '../../sync/read-ledger.js';
import type { CountDifference } from '../../sync/results.js';
import { dayGridOf, type Stream, widestWindow } from '../../sync/stream.js';
import { servedTimeOf } from './served-time.js';

export interface Period {
  readonly stream: Stream;
  /** Null for a catalogue. */
  readonly span: Span | null;
  /** The source's retention may have reached this time since it was recorded. */
  readonly mayBeDropped?: boolean;
}

/** One command sends about this many requests to explain its differences. The rest stay as wide as they are. */
export const MOST_NARROWING_REQUESTS = 300;

export const canCount = ({ isReadToEnd, count, total, total_is }: SourceConfig): boolean =>
  isReadToEnd && Boolean(count ?? (total && total_is === 'exact'));

/** The months of a range that the stream's source still serves. */
export async function periodsOf({ store, clock }: DatasetContext, stream: Stream, range: Span): Promise<Period[]> {
  const { source, grid } = stream;
  if (!source.coversTime) return [{ stream, span: null }];
  const served = servedTimeOf(stream, await readLedger(store, stream, clock.now()), clock.now());
  const own = intersection(range, served.span);
  if (!own || !Number.isFinite(own.start)) return [];
  const asked = toTime(grid, toUnits(grid, own));
  const calendar = createGrid(grid.unit === 'year' ? 'year' : 'month', source.timezone);
  return tile(calendar, asked, 1).map((month) => ({
    stream,
    span: intersection(asked, month),
    mayBeDropped: month.start < served.droppingUntil,
  }));
}

export const countsAgree = ({ mayBeDropped = false }: Period, expected: number, actual: number): boolean =>
  expected === actual || (mayBeDropped && expected < actual);

/** Asks the source for a period's count, in several windows if the source limits their width. */
export async function countAtSource(
  context: DatasetContext,
  opened: Sources,
  { stream, span }: Period,
): Promise<number | Failure> {
  const { source, grid } = stream;
  const { learned } = await context.store.sourceState(source);
  // A count that has no end takes in all later rows, so the count from the period's end on is taken off.
  const isOpen = span !== null && source.window.end === 'open' && !/\{to\b/.test(source.count?.url_template ?? '');
  const tiles = () => (span ? tile(grid, span, widestWindow(source, learned.maxSpan)) : [null]);
  const windows = isOpen ? [span, { start: span.end, end: span.end + 1 }] : tiles();
  let sum = 0;
  try {
    for (const window of windows) {
      const total = await opened.of(source).count({ span: window, partition: stream.partition });
      if (total === null) return new Failure('failed', 'the answer has no total');
      sum += isOpen && window !== span ? -total : total;
    }
  } catch (error) {
    if (error instanceof Failure) return error;
    if (error instanceof BudgetSpent) return new Failure('failed', error.message);
    throw error;
  }
  return sum;
}

interface Counted {
  readonly span: Span;
  readonly expected: number;
  readonly actual: number;
}

/** Halves a span whose counts differ, down to days, while fewer than `mostRequests` have been sent. */
export async function narrow(
  context: DatasetContext,
  opened: Sources,
  stream: Stream,
  counted: Counted,
  mostRequests: number,
): Promise<CountDifference[]> {
  const { span, expected, actual } = counted;
  if (expected === actual) return [];
  const whole = [{ ...stream.name, ...isoSpanOf(span), expected, actual }];
  const grid = dayGridOf(stream);
  const units = toUnits(grid, span);
  if (widthOf(units) === 1 || expected === 0 || actual === 0 || opened.requests() >= mostRequests) return whole;
  const middle = grid.startOf(units.start + Math.floor(widthOf(units) / 2));
  const halves: Counted[] = [];
  for (const half of [
    { start: span.start, end: middle },
    { start: middle, end: span.end },
  ]) {
    const count = await countAtSource(context, opened, { stream, span: half });
    if (count instanceof Failure) return whole;
    halves.push({ span: half, expected: count, actual: await context.store.countServed(stream.name, half) });
  }
  const parts: CountDifference[] = [];
  for (const half of halves) parts.push(...(await narrow(context, opened, stream, half, mostRequests)));
  return parts.length > 0 ? parts : whole;
}
