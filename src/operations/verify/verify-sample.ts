import { randomInt } from 'node:crypto';
import { group, sum } from 'd3-array';
import pLimit from 'p-limit';
import { backfill, phrase } from '../../core/command-line.js';
import { DAY } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import type { Warning } from '../../core/events.js';
import { type Grid, toTime } from '../../core/grid.js';
import { isoSpanOf } from '../../core/iso.js';
import { parseRange } from '../../core/period.js';
import { encloses, intersect, type Span, widthOf } from '../../core/span.js';
import { finalSpans, spansOf } from '../../coverage/coverage.js';
import { drawUnits, upperBound, wholeUnits } from '../../coverage/sampling.js';
import type { SampledDay } from '../../history/audit-sample.js';
import { openSources } from '../../source/open-sources.js';
import type { DatasetContext } from '../../sync/context.js';
import { followChanges } from '../../sync/follow-changes.js';
import type { GapOptions } from '../../sync/options.js';
import { readLedgers } from '../../sync/read-ledger.js';
import { selectStreams } from '../../sync/select-streams.js';
import { dayGridOf, lookbackOf, type Stream } from '../../sync/stream.js';
import { auditDay, type DayOutcome } from './audit-day.js';
import { refetchStream } from './refetch-stream.js';
import type { SampleOptions, SampleVerification } from './sample-result.js';
import { servedTimeOf } from './served-time.js';

const AT_ONCE = 4;
/** After this many days in a row have failed, their source is asked for no more. */
const MOST_FAILURES_IN_A_ROW = 5;

/** What can be audited of one stream. */
interface Auditable {
  readonly stream: Stream;
  /** Days, or the source's smallest windows where those are wider. */
  readonly grid: Grid;
  /** The time that is complete, and that the source still serves. */
  readonly covered: readonly Span[];
  readonly final: readonly Span[];
  readonly droppingUntil: number;
}

interface Day extends Auditable {
  readonly span: Span;
}

/** Reads the store once for each source, which may have 100,000 streams. */
async function* auditablesOf({ store, clock }: DatasetContext, streams: readonly Stream[]): AsyncGenerator<Auditable> {
  const now = clock.now();
  for (const [source, own] of group(streams, (stream) => stream.source)) {
    if (!source.hasWindows) continue;
    const ledgerOf = await readLedgers(store, source, now);
    const lookback = await lookbackOf(store, source);
    for (const stream of own) {
      const ledger = ledgerOf(stream);
      const { span, droppingUntil } = servedTimeOf(stream, ledger, now);
      const covered = intersect(spansOf(ledger, 'complete'), [span]);
      yield { stream, grid: dayGridOf(stream), covered, final: finalSpans(ledger, lookback), droppingUntil };
    }
  }
}

async function auditDays(context: DatasetContext, days: readonly Day[]): Promise<Map<Day, DayOutcome>> {
  const { dataset, store, clock, emit } = context;
  const stop = new AbortController();
  const sources = openSources({ ...context, signal: AbortSignal.any([context.signal, stop.signal]) }, context.clients);
  const outcomes = new Map<Day, DayOutcome>();
  const failures = new Map<string, DayOutcome[]>();
  const limit = pLimit(AT_ONCE);
  async function audit(day: Day): Promise<void> {
    const { stream, span, final, droppingUntil } = day;
    const { source } = stream;
    const { learned } = await store.sourceState(source);
    const outcome =
      failures.get(source.name)?.[MOST_FAILURES_IN_A_ROW - 1] ??
      (await auditDay(store.review, { source: sources.of(source), stream, learned, now: clock.now() }, span, {
        isArriving: !final.some((each) => encloses(each, span)),
        keepsAbsent: dataset.time_moves || span.start < droppingUntil,
      }));
    failures.set(source.name, outcome.kind === 'failed' ? [...(failures.get(source.name) ?? []), outcome] : []);
    outcomes.set(day, outcome);
    emit({ type: 'progress', done: outcomes.size / days.length, requests: sources.requests(), rows: 0 });
  }
  try {
    await limit.map(days, audit);
    return outcomes;
  } finally {
    limit.clearQueue();
    stop.abort();
    await sources.close();
  }
}

/** Fetches the days again, and the time around them for as far as it has changed. */
async function repairDays(context: DatasetContext, days: readonly Day[]) {
  const warnings = new Map<string, Warning>();
  let isComplete = true;
  for (const [stream, own] of group(days, (day) => day.stream)) {
    const afterRun = (await context.store.runs()).at(-1)?.id ?? 0;
    async function refetch(spans: readonly Span[]): Promise<boolean> {
      const summary = await refetchStream(context, stream, spans);
      for (const warning of summary.warnings) warnings.set(warning.message, warning);
      isComplete &&= summary.isWhole;
      return summary.isWhole;
    }
    const asked = own.map(({ span }) => span);
    const reach = own[0]?.covered ?? [];
    if (await refetch(asked))
      await followChanges(context, { stream, asked, reach, afterRun, rounds: Infinity, refetch });
  }
  return { isComplete, warnings: [...warnings.values()] };
}

/** Refuses what would make every day differ, and warns of the sources that cannot be asked for a day. */
async function checkSources({ store }: DatasetContext, streams: readonly Stream[]): Promise<Warning[]> {
  const sources = [...new Set(streams.map(({ source }) => source))];
  if (!sources.some(({ hasWindows }) => hasWindows))
    throw new UsageError('--sample needs a source that can be asked for a day, with {from} or {to} in its request.');
  for (const source of sources) {
    if (source.hasWindows && (await store.sourceState(source)).queryChanged)
      throw new UsageError(
        phrase`The request of source "${source.name}" has changed since its records were fetched. Run ${backfill()} first.`,
      );
  }
  return sources
    .filter(({ hasWindows }) => !hasWindows)
    .map(({ name }) => ({
      code: 'not_verified',
      message: `${name}: it cannot be asked for a day, and is not sampled`,
    }));
}

const nameOf = ({ stream, span }: Day): SampledDay => ({ ...stream.name, ...isoSpanOf(span) });

/** Asks again for days that are drawn at random from all covered time, and bounds the share that differs. */
export async function verifySample(
  context: DatasetContext,
  options: GapOptions & SampleOptions & { repair?: boolean | undefined },
): Promise<SampleVerification> {
  const { dataset, store, clock } = context;
  const { seed = randomInt(1e9) } = options;
  const range = parseRange(options, dataset.timezone, clock.now());
  const streams = selectStreams(dataset, options);
  const warnings = await checkSources(context, streams);
  const stretches = [];
  for await (const auditable of auditablesOf(context, streams)) {
    for (const units of intersect(auditable.covered, [range]).flatMap((span) => wholeUnits(auditable.grid, span) ?? []))
      stretches.push({ units, ...auditable });
  }
  if (stretches.length === 0)
    throw new UsageError(
      phrase`No whole day in this range is covered and still served, so there is nothing to sample. Run ${backfill('--from', 'DATE')} first.`,
    );
  // Preparing refuses a config under which rows would have other hashes than the stored ones.
  await store.prepare();

  const drawn = drawUnits(stretches, options.sample, seed).map(
    ({ stretch, unit }): Day => ({ ...stretch, span: toTime(stretch.grid, { start: unit, end: unit + 1 }) }),
  );
  const outcomes = await auditDays(context, drawn);
  const days = drawn.toSorted((a, b) => a.span.start - b.span.start);
  const thatAre = (kind: DayOutcome['kind'], some = days) => some.filter((day) => outcomes.get(day)?.kind === kind);
  const found = thatAre('differs');
  // A repair favours the days that were drawn, so only what they showed before it says anything of the others.
  const at_most = upperBound(days.length - thatAre('matches').length, days.length);
  const repair = options.repair && found.length > 0 ? await repairDays(context, found) : null;
  if (repair) for (const [day, outcome] of await auditDays(context, found)) outcomes.set(day, outcome);

  const compared = [...outcomes.values()].filter((outcome) => outcome.kind !== 'failed');
  const sample: SampleVerification['sample'] = {
    asked: days.length,
    drawn_from: sum(stretches, ({ units }) => widthOf(units)),
    unit: stretches.every(({ grid }) => grid.length === DAY) ? 'day' : 'window',
    seed,
    differing: thatAre('differs').map(nameOf),
    failed: days.flatMap((day) => {
      const outcome = outcomes.get(day);
      return outcome?.kind === 'failed' ? [{ ...nameOf(day), reason: dataset.redact(outcome.reason) }] : [];
    }),
    repaired: thatAre('matches', found).map(nameOf),
    at_most,
    arriving_rows: sum(compared, ({ arriving }) => arriving),
    kept_rows: sum(compared, ({ kept }) => kept),
  };
  await store.review.recordAudit('sample', sample);
  const ok = thatAre('matches').length === days.length && (repair?.isComplete ?? true);
  return { ok, sample, warnings: [...warnings, ...(repair?.warnings ?? [])] };
}
