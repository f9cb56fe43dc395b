import { backfill, phrase } from '../core/command-line.js';
import { UsageError } from '../core/errors.js';
import { emptyReview } from '../store/review.js';
import type { Store } from '../store/store.js';

const refuse = async (): Promise<never> => {
  throw new UsageError(phrase`Nothing is stored yet. Start with ${backfill('--from', 'DATE')}.`);
};

/** Stands in for an embedded database that does not exist yet, so that looking at it does not create it. */
export const emptyStore: Store = {
  review: emptyReview,
  sourceState: async () => ({ queryChanged: false, learned: {} }),
  runs: async () => [],
  ledger: async () => [],
  ledgers: async () => new Map(),
  wholeLedger: async () => [],
  knownTimes: async () => [],
  newestTime: async () => null,
  countServed: async () => 0,
  lateness: async () => [],
  refetchRequests: async () => [],
  prepare: refuse,
  adoptQuery: refuse,
  remember: refuse,
  withLease: refuse,
  startRun: refuse,
  endRun: refuse,
  beginAnswer: refuse,
  recordVerdicts: refuse,
  settle: refuse,
};
