import { findingOf } from '../../core/failure.js';
import { ALL_TIME } from '../../core/span.js';
import { coverageOf, lifeOf, spansOf } from '../../coverage/coverage.js';
import { FeedReading } from '../../coverage/feed.js';
import type { RunContext } from '../context.js';
import type { StoredAnswer } from '../fetch-task.js';
import { taskFor } from '../pipeline.js';
import { hasDates } from '../stream.js';
import type { ListingPlan } from './listing.js';
import { readListings } from './listing.js';
import type { Strategy, StreamPlan } from './strategy.js';
import { wantedTime } from './strategy.js';
/** A feed lists its records newest first. It is read from its top down to the time that is covered. */
export const feed: Strategy = {
  wanted(facts) {
    const { source, ledger, range, mode, now } = facts;
    const isFirstUpdate = !range && mode === 'run' && ledger.length === 0 && lifeOf(source, now).end === now;
    return isFirstUpdate ? [ALL_TIME] : wantedTime(facts);
  },
  firstWindows: (_stream, span) => [span],
  fetch: (run, plans) =>
    readListings(run, plans, async (plan) => (plan.wanted.length > 0 ? planReading(run, plan) : null)),
  // A feed withdraws nothing, so no row needs a second look.
  refetch: async () => {},
  coverage: coverageOf,
  // `gaps` reads a feed as deep as it goes, whatever its `max_pages`.
  keysForCut: () => ['since'],
};

async function planReading(run: RunContext, { stream, ledger, wanted, isDeep }: StreamPlan): Promise<ListingPlan> {
  const { store, dataset, now } = run;
  const [oldestStored = null] = await store.knownTimes(stream.name, -Infinity, 1);
  const [newestStored = null] = await store.knownTimes(stream.name, now, 1);
  const reading = new FeedReading({
    wanted,
    now,
    isDeep,
    isDate: hasDates(dataset, stream.source),
    oldestStored,
    newestStored,
  });
  const task = {
    ...taskFor(run, stream, isDeep ? { maxPages: Infinity } : {}),
    window: null,
    coveredBefore: spansOf(ledger, 'complete'),
    feed: reading,
  };
  const judge = ({ digest, failure, isMisfit }: StoredAnswer) =>
    reading.judge(digest, failure && findingOf(failure), isMisfit);
  return { stream, task, judge, emptySpan: reading.emptySpan() };
}
