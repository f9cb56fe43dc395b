import { backfill, phrase } from '../../core/command-line.js';
import { findingOf } from '../../core/failure.js';
import type { LedgerEntry, Verdict } from '../../core/ledger.js';
import { ALL_TIME, type Span, subtract } from '../../core/span.js';
import { coverageOf, lifeOf, spansOf } from '../../coverage/coverage.js';
import { FeedReading } from '../../coverage/feed.js';
import type { RunContext } from '../context.js';
import type { StoredAnswer } from '../fetch-task.js';
import { taskFor } from '../pipeline.js';
import { hasDates, labelOf, lifeOfStream, type Stream } from '../stream.js';
import type { ListingPlan } from './listing.js';
import { readListings } from './listing.js';
import { longestWaitingFirst } from './side-by-side.js';
import type { Strategy, StreamPlan } from './strategy.js';
import { wantedTime } from './strategy.js';

/** How many stored times are read to tell new rows from known ones. Too few cost requests, and lose nothing. */
const TIMES = { atTop: 5000, toGap: 200_000 };

/** A feed lists its records newest first. It is read from its top down to the time that is covered. */
export const feed: Strategy = {
  wanted(facts) {
    const { source, ledger, range, mode, now } = facts;
    const isFirstUpdate = !range && mode === 'run' && ledger.length === 0 && lifeOf(source, now).end === now;
    if (isFirstUpdate) return [ALL_TIME];
    // `auto` goes by pages, not by time. A blank reading is no place to stop, as its time may have rows after all.
    const lookback = source.lookback === 'auto' ? 0 : facts.lookback;
    const blanks = new Set(mode === 'run' ? latestBlanks(ledger) : []);
    return wantedTime({ ...facts, lookback, ledger: ledger.filter((entry) => !blanks.has(entry)) });
  },
  firstWindows: (_stream, span) => [span],
  fetch: (run, plans) =>
    readListings(run, longestWaitingFirst(plans), async (plan) =>
      isToBeRead(plan, run.now) ? planReading(run, plan) : null,
    ),
  // A feed withdraws nothing, so no row needs a second look.
  refetch: async () => {},
  coverage: coverageOf,
  // `gaps` reads a feed as deep as it goes, whatever its `max_pages`.
  keysForCut: () => ['since'],
};

/** A first update wants all time, but not of a partition whose life has ended. */
const isToBeRead = ({ stream, wanted: [first] }: StreamPlan, now: number): boolean =>
  first !== undefined && (first.end < Infinity || lifeOfStream(stream, now).end === now);

async function planReading(run: RunContext, { stream, ledger, wanted, isDeep }: StreamPlan): Promise<ListingPlan> {
  const { store, dataset, now } = run;
  const { source } = stream;
  const [oldestStored = null] = await store.knownTimes(stream.name, -Infinity, 1);
  const covered = spansOf(ledger, 'complete');
  const blanks = latestBlanks(ledger);
  const sought = soughtGaps(ledger, wanted);
  const storedTimes = await store.knownTimes(stream.name, now, sought.length > 0 ? TIMES.toGap : TIMES.atTop);
  const reading = new FeedReading({
    wanted,
    sought,
    covered,
    now,
    isDeep,
    isBudgeted: run.budget.left(source) < Infinity,
    isBudgetSpent: () => run.budget.left(source) === 0,
    maxPages: source.pagination?.max_pages ?? 1,
    followsLateness: source.lookback === 'auto' || blanks.length > 0,
    isDate: hasDates(dataset, source),
    storedTimes,
    // A feed that was empty has let go of its older rows, and may well show all that it has had since.
    oldestStored: blanks.length > 0 ? null : oldestStored,
    newestStored: storedTimes.findLast((time) => time <= now) ?? null,
  });
  // The reading counts the pages itself, as those on the way to a gap do not count.
  const request = { maxPages: Infinity, skipTo: () => reading.skipTo() };
  const task = { ...taskFor(run, stream, request), window: null, coveredBefore: covered, feed: reading };
  const judge = async ({ id, digest, failure, isMisfit }: StoredAnswer): Promise<Verdict[]> => {
    const findings = reading.judge(digest, failure && findingOf(failure), isMisfit);
    if (reading.isCutShort) run.spending.noteReached(source);
    const hasEnded = digest.end.kind === 'natural' || digest.end.kind === 'doubtful';
    const start = findings.find(({ outcome }) => outcome === 'complete')?.span?.start ?? now;
    if (start < now && !hasEnded && !failure && wanted[0]?.start === -Infinity) warnOfOlderRecords(run, stream, start);
    // The fold leaves out blank readings that a later one repeats, and those are taken back too.
    const isReopened = digest.rows > 0 && reopen(blanks, start).length > 0;
    const reopened = isReopened ? reopen(latestBlanks(await store.wholeLedger(stream.name)), start) : [];
    return [...reopened, { answer: id, findings }];
  };
  return { stream, task, judge, emptySpan: reading.emptySpan() };
}

/** The gaps below the time since the last update, apart from those that the feed is known not to reach. */
function soughtGaps(ledger: readonly LedgerEntry[], wanted: readonly Span[]): Span[] {
  const newest = spansOf(ledger, 'complete').at(-1)?.start ?? -Infinity;
  const closed = (['complete', 'accepted', 'truncated'] as const).flatMap((outcome) => spansOf(ledger, outcome));
  return subtract(wanted, closed).filter(({ end }) => end <= newest);
}

/** The readings without rows that were believed since the last one with rows. */
function latestBlanks(ledger: readonly LedgerEntry[]): LedgerEntry[] {
  const complete = ledger.filter(({ outcome }) => outcome === 'complete');
  return complete.slice(complete.findLastIndex(({ rows }) => rows > 0) + 1);
}

/** A feed that has rows again may have some of the time in which it seemed empty. What is unread of that time is a gap. */
function reopen(blanks: readonly LedgerEntry[], readFrom: number): Verdict[] {
  const evidence = 'the feed had no rows then, and has more than this update could read';
  return blanks.flatMap(({ answer, span }) =>
    span && span.start < readFrom ? [{ answer, findings: [{ span, outcome: 'failed' as const, evidence }] }] : [],
  );
}

function warnOfOlderRecords({ tally }: RunContext, stream: Stream, readFrom: number): void {
  tally.warn({
    code: 'older_records',
    subject: labelOf(stream),
    message: `${labelOf(stream)}: the feed is covered from ${new Date(readFrom).toISOString()} on, and has older records.`,
    remedy: phrase`Fetch them with ${backfill('--from', 'DATE')}`,
  });
}
