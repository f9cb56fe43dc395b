import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import type { Environment } from '../../config/environment.js';
import type { Clock } from '../../core/clock.js';
import { DAY } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import type { Emit, Warning } from '../../core/events.js';
import { gridOf, toTime, toUnits } from '../../core/grid.js';
import { isoOf } from '../../core/iso.js';
import { unpackTexts } from '../../core/packed-texts.js';
import { parseRange, type RangeOptions } from '../../core/period.js';
import { keptRowsOf, type Row } from '../../core/row.js';
import type { Span } from '../../core/span.js';
import { parseJson } from '../../records/parse-json.js';
import { pathText } from '../../records/path.js';
import { recordOf } from '../../records/row-maker.js';
import { type Fields, setField } from '../../records/value.js';
import { openSources } from '../../source/open-sources.js';
import { type Answer, RowList, readAnswer } from '../../source/read-answer.js';
import type { PartitionOptions } from '../../sync/options.js';
import { trialStream } from '../../sync/select-streams.js';
import { sourcesNamed } from '../../sync/stream.js';
import type { PreviewResult } from '../results.js';

export interface PreviewSelection extends RangeOptions, PartitionOptions {
  /** By default the first. */
  readonly source?: string | undefined;
}

export interface PreviewContext {
  readonly clock: Clock;
  readonly env: Environment;
  readonly emit: Emit;
  readonly signal?: AbortSignal | undefined;
}

const SHOWN_RECORDS = 5;
/** Wide enough to hold a working day. */
const DEFAULT_WIDTH = 7 * DAY;

/** The start of the range where that is given, else its end, and no wider than a run would ask. */
function windowOf(source: SourceConfig, range: Span, now: number): Span {
  const { max } = source.window;
  const grid = gridOf(source);
  const start = Math.max(range.start, source.lifetime.start, now - (source.covers ?? Infinity));
  const end = Math.min(range.end, source.lifetime.end, now);
  if (start >= end)
    throw new UsageError(`"${source.name}" is not asked for any time in that range. Change --from or --to.`);
  const hasFrom = Number.isFinite(range.start);
  const hasTo = Number.isFinite(range.end);
  const wanted = Math.min(max, hasFrom && hasTo ? Infinity : DEFAULT_WIDTH);
  const width = source.filePerUnit ? 1 : Math.max(1, Math.floor(wanted / grid.length));
  const units = toUnits(grid, {
    start: hasFrom ? start : Math.max(start, end - 2 * grid.length - wanted),
    end,
  });
  if (hasFrom) return toTime(grid, { start: units.start, end: Math.min(units.end, units.start + width) });
  // Today's file is seldom there yet.
  const isEarly = source.filePerUnit && !hasTo && end === now && units.end - units.start > 1;
  const last = units.end - Number(isEarly);
  return toTime(grid, { start: Math.max(units.start, last - width), end: last });
}

function storedForm({ fields }: DatasetConfig, row: Row): Fields {
  const record = recordOf(row);
  const typed = unpackTexts(row.typed);
  fields.forEach(({ name, type }, index) => {
    const text = typed[index] ?? null;
    const isJson = type === 'number' || type === 'boolean' || type === 'json';
    if (type) setField(record, name, text !== null && isJson ? parseJson(text) : text);
  });
  return record;
}

function problemOf(source: SourceConfig, { failure, misfit, cut, pages }: Answer): string | null {
  const isBare = pages.every(({ rows }) => rows === 0) && !source.coversTime;
  const where = source.records ? ` at \`${pathText(source.records)}\`` : '';
  // A feed is not meant to be read to its end.
  const short = source.isReadToEnd ? cut : null;
  return failure?.message ?? misfit ?? (isBare ? `the first page has no records${where}` : short);
}

/** Reads one window of one of a source's partitions, and stores nothing. */
export async function preview(
  dataset: DatasetConfig,
  options: PreviewSelection,
  context: PreviewContext,
): Promise<PreviewResult> {
  const source = sourcesNamed(dataset, options.source)[0] as SourceConfig;
  const now = context.clock.now();
  const range = parseRange(options, dataset.timezone, now);
  const { partition, lifetime } = trialStream(dataset, source, options, range, now);
  const span = source.hasWindows ? windowOf({ ...source, lifetime }, range, now) : null;
  const warnings: Warning[] = [];
  const emit: Emit = (event) => {
    if (event.type === 'warning') warnings.push({ code: event.code, message: event.message });
    else context.emit(event);
  };
  const sources = openSources({ ...context, dataset, emit });
  try {
    const opened = sources.of(source);
    const shown = new RowList();
    const answer = await readAnswer(
      opened,
      { span, partition },
      {
        append: (page) => shown.append(keptRowsOf(page).slice(0, SHOWN_RECORDS - shown.rows.length)),
        restart: () => shown.restart(),
      },
    );
    const { rows, failures } = await opened.addDetails(partition, shown.rows);
    return {
      source: source.name,
      partition: partition.label,
      start: span && isoOf(span.start),
      end: span && isoOf(span.end),
      pages: answer.pages,
      stop: answer.end.reason,
      total: answer.total,
      records: rows.map((row) => storedForm(dataset, row)),
      problem: problemOf(source, answer) ?? (failures[0] ? `a detail page: ${failures[0].failure.message}` : null),
      warnings: [...answer.warnings, ...warnings].map(({ code, message }) => ({ code, message })),
    };
  } finally {
    await sources.close();
  }
}
