import type { SourceConfig } from '../../config/dataset.js';
import { backfill, phrase } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { createGrid, dayOf, tile, toTime, toUnits } from '../../core/grid.js';
import { parseRange } from '../../core/period.js';
import { ALL_TIME, intersection, type Span } from '../../core/span.js';
import { lifeOf } from '../../coverage/coverage.js';
import { isRound } from '../../coverage/judge/answer.js';
import type { Sources } from '../../source/open-sources.js';
import { openSources } from '../../source/open-sources.js';
import type { DatasetContext } from '../../sync/context.js';
import type { GapOptions } from '../../sync/options.js';
import type { SourceVerification } from '../../sync/results.js';
import { refetchSpans } from '../../sync/run.js';
import { rangeEverAsked } from '../../sync/run-plan.js';
import { type Stream, sourcesNamed, streamsOf, widestWindow } from '../../sync/stream.js';
import { isoOf } from '../../sync/summarize.js';

interface Period {
  readonly stream: Stream;
  /** Null for a catalogue. */
  readonly span: Span | null;
}

type SourceCheck = SourceVerification['checks'][number];

const MOST_FAILURES_IN_A_ROW = 3;

const canCount = ({ isReadToEnd, count, total, total_is }: SourceConfig) =>
  isReadToEnd && Boolean(count ?? (total && total_is === 'exact'));

/** Compares the number of stored rows with the sources' own counts, month by month. */
export async function verifyAgainstSources(
  context: DatasetContext,
  options: GapOptions & { repair?: boolean | undefined },
): Promise<SourceVerification> {
  const { dataset, store, clock } = context;
  const now = clock.now();
  const named = sourcesNamed(dataset, options.source);
  const sources = named.filter(canCount);
  if (sources.length === 0) {
    throw new UsageError(
      phrase`No source has a \`count\` or an exact \`total\` to compare with. Add one to the config, or name a totals file: ${backfill('verify', 'totals.csv')}.`,
    );
  }
  const ever = rangeEverAsked(await store.runs());
  const range = ever && intersection(parseRange(options, dataset.timezone, now), ever);
  const periods = range ? sources.flatMap(streamsOf).flatMap((stream) => periodsOf(stream, range, now)) : [];
  if (periods.length === 0)
    throw new UsageError(
      phrase`Nothing has been fetched in this range, so there is nothing to verify. Run ${backfill('--from', 'DATE')} first.`,
    );

  const warnings = named
    .filter((source) => !canCount(source))
    .map(({ name }) => ({
      code: 'not_verified',
      message: `${name}: it has no \`count\` or exact \`total\` to compare with`,
    }));
  const checks = await compareAll(context, periods);
  const differing = periods.filter(
    (period) => checks.get(period)?.ok === false && checks.get(period)?.expected !== null,
  );
  if (options.repair) {
    for (const source of sources) {
      const spans = differing.flatMap(({ stream, span }) => (stream.source === source ? [span ?? ALL_TIME] : []));
      if (spans.length > 0) warnings.push(...(await refetchSpans(context, spans, source.name)).warnings);
    }
    for (const [period, check] of await compareAll(context, differing)) checks.set(period, check);
  }
  return { ok: [...checks.values()].every(({ ok }) => ok), checks: [...checks.values()], warnings };
}

function periodsOf(stream: Stream, range: Span, now: number): Period[] {
  const { source, grid } = stream;
  if (!source.coversTime) return [{ stream, span: null }];
  const own = intersection(range, lifeOf(source, now));
  if (!own || !Number.isFinite(own.start)) return [];
  const asked = toTime(grid, toUnits(grid, own));
  const calendar = createGrid(grid.unit === 'year' ? 'year' : 'month', source.timezone);
  return tile(calendar, asked, 1).map((month) => ({ stream, span: intersection(asked, month) }));
}

async function compareAll(context: DatasetContext, periods: readonly Period[]): Promise<Map<Period, SourceCheck>> {
  const opened = openSources(context);
  const checks = new Map<Period, SourceCheck>();
  const failures = new Map<Stream, Failure[]>();
  try {
    for (const period of periods) {
      const { stream, span } = period;
      const inARow = failures.get(stream) ?? [];
      const counted = inARow[MOST_FAILURES_IN_A_ROW - 1] ?? (await countAtSource(context, opened, period));
      failures.set(stream, counted instanceof Failure ? [...inARow, counted] : []);
      const expected = counted instanceof Failure ? null : counted;
      const actual = await context.store.countServed(stream.name, span);
      const isCapped = expected !== null && expected < actual && isRound(expected);
      const note =
        counted instanceof Failure ? counted.message : isCapped ? 'a round count may itself be capped' : null;
      const label = span && dayOf(span.start, stream.source.timezone).slice(0, stream.grid.unit === 'year' ? 4 : 7);
      checks.set(period, {
        ...stream.name,
        period: label,
        start: isoOf(span?.start),
        end: isoOf(span?.end),
        expected,
        actual,
        ok: expected === actual,
        note,
      });
      context.emit({ type: 'progress', done: checks.size / periods.length, requests: opened.requests(), rows: 0 });
    }
    return checks;
  } finally {
    await opened.close();
  }
}

/** Asks the source for a period's count, in several windows if the source limits their width. */
async function countAtSource(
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
    throw error;
  }
  return sum;
}
