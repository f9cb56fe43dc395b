import { fetchTotal } from '../collect/total.js';
import type { Source } from '../config/dataset.js';
import { createHttpClients, type HttpClients } from '../http/clients.js';
import { isRound } from '../judge/answer.js';
import { UsageError } from '../model/errors.js';
import { Failure } from '../model/failure.js';
import { createGrid, dayOf, tile, toTime, toUnits } from '../model/grid.js';
import { parseRange } from '../model/period.js';
import { intersection, type Span } from '../model/span.js';
import { lifeOf } from '../plan/coverage.js';
import { ALL_TIME, rangeEverAsked } from './assignment.js';
import { targetOf } from './fetch-window.js';
import type { GapOptions } from './options.js';
import type { SourceVerification } from './results.js';
import { refetchSpans } from './run.js';
import type { Session } from './session.js';
import { type Stream, sourcesNamed, streamsOf, widestWindow } from './stream.js';
import { isoOf } from './summarize.js';

interface Period {
  readonly stream: Stream;
  /** Null for a catalogue. */
  readonly span: Span | null;
}

type Check = SourceVerification['checks'][number];

const MOST_FAILURES_IN_A_ROW = 3;

const canCount = ({ kind, count, total, total_is }: Source) =>
  kind !== 'feed' && Boolean(count ?? (total && total_is === 'exact'));

/** Holds the stored rows against the sources' own counts, month by month. */
export async function verifyAgainstSources(
  session: Session,
  options: GapOptions & { repair?: boolean | undefined },
): Promise<SourceVerification> {
  const { dataset, store, clock } = session;
  const now = clock.now();
  const named = sourcesNamed(dataset, options.source);
  const sources = named.filter(canCount);
  if (sources.length === 0) {
    throw new UsageError(
      'No source has a `count` or an exact `total` to compare with. Add one to the config, or name a totals file: `backfill verify totals.csv`.',
    );
  }
  const ever = rangeEverAsked(await store.runs());
  const range = ever && intersection(parseRange(options, dataset.timezone, now), ever);
  const periods = range ? sources.flatMap(streamsOf).flatMap((stream) => periodsOf(stream, range, now)) : [];
  if (periods.length === 0)
    throw new UsageError(
      'Nothing has been fetched in this range, so there is nothing to verify. Run `backfill --from DATE` first.',
    );

  const warnings = named
    .filter((source) => !canCount(source))
    .map(({ name }) => ({
      code: 'not_verified',
      message: `${name}: it has no \`count\` or exact \`total\` to compare with`,
    }));
  const checks = await compareAll(session, periods);
  const differing = periods.filter(
    (period) => checks.get(period)?.ok === false && checks.get(period)?.expected !== null,
  );
  if (options.repair) {
    for (const source of sources) {
      const spans = differing.flatMap(({ stream, span }) => (stream.source === source ? [span ?? ALL_TIME] : []));
      if (spans.length > 0) warnings.push(...(await refetchSpans(session, spans, source.name)).warnings);
    }
    for (const [period, check] of await compareAll(session, differing)) checks.set(period, check);
  }
  return { ok: [...checks.values()].every(({ ok }) => ok), checks: [...checks.values()], warnings };
}

function periodsOf(stream: Stream, range: Span, now: number): Period[] {
  const { source, grid } = stream;
  if (source.kind === 'catalogue') return [{ stream, span: null }];
  const own = intersection(range, lifeOf(source, now));
  if (!own || !Number.isFinite(own.start)) return [];
  const asked = toTime(grid, toUnits(grid, own));
  const calendar = createGrid(grid.unit === 'year' ? 'year' : 'month', source.timezone);
  return tile(calendar, asked, 1).map((month) => ({ stream, span: intersection(asked, month) }));
}

async function compareAll(session: Session, periods: readonly Period[]): Promise<Map<Period, Check>> {
  const clients = createHttpClients(session);
  const checks = new Map<Period, Check>();
  const failures = new Map<Stream, Failure[]>();
  try {
    for (const period of periods) {
      const { stream, span } = period;
      const inARow = failures.get(stream) ?? [];
      const counted = inARow[MOST_FAILURES_IN_A_ROW - 1] ?? (await countAtSource(session, clients, period));
      failures.set(stream, counted instanceof Failure ? [...inARow, counted] : []);
      const expected = counted instanceof Failure ? null : counted;
      const actual = await session.store.countServed(stream.name, span);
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
      session.emit({ type: 'progress', done: checks.size / periods.length, requests: clients.requests(), rows: 0 });
    }
    return checks;
  } finally {
    await clients.close();
  }
}

/** In as many windows as the source's limits make of the period. */
async function countAtSource(
  session: Session,
  clients: HttpClients,
  { stream, span }: Period,
): Promise<number | Failure> {
  const { source, grid } = stream;
  const { learned } = await session.store.sourceState(source);
  const windows = span ? tile(grid, span, widestWindow(source, learned.maxSpan)) : [null];
  let sum = 0;
  try {
    for (const window of windows) {
      const total = await fetchTotal(targetOf(session, clients, stream), window);
      if (total === null) return new Failure('failed', 'the answer has no total');
      sum += total;
    }
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
  return sum;
}
