import { sum } from 'd3-array';
import { toTime, toUnits } from '../../core/grid.js';
import type { Verdict } from '../../core/ledger.js';
import { intersect, type Span, union, widthOf } from '../../core/span.js';
import { coverageOf, spansOf } from '../../coverage/coverage.js';
import type { OpenAnswer } from '../../coverage/open-end/evidence.js';
import { type OpenRequest, OpenScan } from '../../coverage/open-end/open-scan.js';
import { OpenReading } from '../../coverage/open-end/reading.js';
import type { RunContext } from '../context.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import { followOldWindows } from '../follow-changes.js';
import { followLateness } from '../follow-lateness.js';
import { type PlannedFetch, runScan, taskFor } from '../pipeline.js';
import { labelOf, lookbackOf, type Stream, timeUpToNow, unitsInDay, unitsOfLife, withMargin } from '../stream.js';
import { auditsOf } from './audits.js';
import { sharedLender } from './lender.js';
import { amongPartitions, growingTo, longestWaitingFirst, sideBySide } from './side-by-side.js';
import { type Strategy, type StreamPlan, wantedTime } from './strategy.js';

/** A run, with the way to another partition that has rows. */
type OpenRun = RunContext & { readonly lenderFor: ReturnType<typeof sharedLender> };
type Prior = Pick<FetchTask, 'coveredBefore'>;

/** How many stored rows near the start of a span a scan is told of. */
const STORED_ROWS = 200;

/** A source with `window.end: open` takes a start and gives the next rows. Each answer shows where the next begins. */
export const openEnd: Strategy = {
  wanted: wantedTime,
  firstWindows: ({ grid }, span) => [toTime(grid, toUnits(grid, span))],
  fetch: fetchPartitions,
  refetch,
  coverage: coverageOf,
  keysForCut: ({ pagination, window }) => [
    ...(pagination ? (['pagination.max_pages'] as const) : []),
    ...(window.unit === 'second' ? [] : (['window.unit'] as const)),
    'since',
  ],
};

async function fetchPartitions(whole: RunContext, plans: readonly StreamPlan[]): Promise<void> {
  const source = plans[0]?.stream.source;
  if (!source) return;
  const run = { ...amongPartitions(whole, plans.length), lenderFor: sharedLender(whole, source) };
  const audits = auditsOf(plans);
  const width = growingTo(() => source.http.concurrency);
  const withoutRows: StreamPlan[] = [];
  await sideBySide(longestWaitingFirst(plans), width, async (plan) => {
    const hasRows = await fetchPartition(run, plan, audits.get(plan), plans.length > 1);
    if (!hasRows) withoutRows.push(plan);
    run.progress(1);
  });
  // A partition that is read after them may have rows, which show that the source is not blank.
  await sideBySide(withoutRows, width, (plan) => fetchPartition(run, plan, audits.get(plan), false));
  await followOldWindows(run, audits, refetch);
}

/** False if the partition has no rows and `mayWait` for another that has. */
async function fetchPartition(
  run: OpenRun,
  plan: StreamPlan,
  audit: Span | undefined,
  mayWait: boolean,
): Promise<boolean> {
  const { stream, ledger, wanted } = plan;
  if (wanted.length === 0) return true;
  const prior = { coveredBefore: spansOf(ledger, 'complete') };
  const asked = union(audit ? [audit, ...wanted] : wanted);
  const late = await scanSpans(run, stream, asked, prior, mayWait);
  await followLateness(run, plan, {
    asked,
    late: late ?? [],
    lookback: () => lookbackOf(run.store, stream.source),
    cover: async (spans) => (await scanSpans(run, stream, spans, prior)) ?? [],
  });
  return late !== null;
}

async function refetch(run: RunContext, stream: Stream, spans: readonly Span[], margin: number): Promise<void> {
  const { source } = stream;
  const wanted = withMargin(stream, spans, margin, unitsInDay(source), run.now);
  await scanSpans({ ...run, lenderFor: sharedLender(run, source) }, stream, wanted, { coveredBefore: [] });
}

/** Covers some spans of one stream. Gives the times of the records that came late, or null if it is to wait. */
async function scanSpans(run: OpenRun, stream: Stream, spans: readonly Span[], prior: Prior, mayWait = false) {
  const { source, grid } = stream;
  const hasRows = (await run.store.knownTimes(stream.name, run.now, 1)).length > 0;
  const other = hasRows ? null : await run.lenderFor(stream);
  const lender = other && { stream: other.stream, from: grid.indexOf(other.newest) };
  const targets = union(spans.map((span) => toUnits(grid, span)));
  const scan = new OpenScan({
    targets: await Promise.all(targets.map(async (span) => ({ span, stored: await storedUnits(run, stream, span) }))),
    bounds: unitsOfLife(stream, run.now),
    day: unitsInDay(source),
    cap: source.window.row_cap ?? Infinity,
    hasLender: lender !== null,
  });
  const late: number[] = [];
  const requests = scan.requests();
  let step: IteratorResult<OpenRequest, void> | null = requests.next();

  function plan({ from: own, target, check, isBorrowed }: OpenRequest): PlannedFetch {
    const { stream: asked, from } = (isBorrowed && lender) || { stream, from: own };
    const reading = new OpenReading(grid, from, check ? { start: from, end: from + 1 } : target, run.now);
    const task = {
      ...taskFor(run, asked, { retryTimeouts: true }),
      ...prior,
      window: { start: from, end: Math.max(from + 1, target.end) },
      checkReason: check,
      openEnd: reading,
    };
    const judge = (stored: StoredAnswer) => {
      const answer = answerOf(from, reading, stored);
      const result = stored.failure?.message ?? `${answer.rows} rows`;
      const message = `${labelOf(asked)}  from ${new Date(grid.startOf(from)).toISOString()}: ${result}`;
      run.emit({ type: 'log', level: 'debug', message });
      step = requests.next(answer);
      for (const time of stored.late) late.push(time);
      run.tally.rowsSeen += stored.fingerprints.length;
      run.tally.addRows(labelOf(stream), stored.fingerprints, stored.arrived);
      run.progress(Math.min(0.99, shareBefore(scan.verdicts.position, targets)));
    };
    return { task, judge };
  }

  const inTime = ({ answer, findings }: Verdict): Verdict => ({
    answer,
    findings: findings.map((finding) => ({ ...finding, span: timeUpToNow(stream, finding.span as Span, run.now) })),
  });
  // Each request follows from the answer before it, so workers have nothing to share.
  const { dispatcher: _, ...alone } = run;
  await runScan(alone, {
    stream,
    next() {
      const due = step;
      step = null;
      return due && !due.done ? plan(due.value) : null;
    },
    takeVerdicts: () => scan.verdicts.take().map(inTime),
  });
  if (!scan.stopped) return late;
  const { code, reason } = scan.stopped;
  if (code === 'no_records' && mayWait) return null;
  const subject = labelOf(stream);
  run.stopped.add(subject);
  run.tally.warn({ code, subject, message: `${subject}: asked nothing more after this: ${reason}` });
  return late;
}

function answerOf(from: number, reading: OpenReading, { id, failure, digest }: StoredAnswer): OpenAnswer {
  const read = reading.result();
  const hasMore = digest.cut !== null || (digest.total ?? 0) > read.rows;
  return { ...read, id, from, failure, hasMore, skipsRows: digest.repeats > 0 };
}

const shareBefore = (position: number, targets: readonly Span[]): number =>
  sum(intersect(targets, [{ start: -Infinity, end: position }]), widthOf) / sum(targets, widthOf);

/** The units of the stored rows near a span's start, and of the oldest and the newest. */
async function storedUnits({ store, now }: RunContext, { name, grid }: Stream, units: Span): Promise<number[]> {
  const oldest = await store.knownTimes(name, -Infinity, 1);
  const near = await store.knownTimes(name, grid.startOf(units.start), STORED_ROWS);
  const newest = await store.knownTimes(name, now, 1);
  return [...oldest, ...near, ...newest].map((time) => grid.indexOf(time));
}
