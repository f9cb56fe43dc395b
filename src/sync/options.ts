import type { RangeOptions } from '../core/period.js';

export interface PartitionOptions {
  /** Only these partitions, each as `name=value`. Values of one name add up, and different names narrow each other. */
  readonly partition?: string | readonly string[] | undefined;
}

export interface GapOptions extends RangeOptions, PartitionOptions {
  /** Only the source of this name. */
  readonly source?: string | undefined;
}

export interface RunSelection extends GapOptions {
  /** Ask again for time that is already covered. */
  readonly refetch?: boolean | undefined;
  /** Apply withdrawals that were held back because there were so many. */
  readonly allowWithdrawals?: boolean | undefined;
  /** Keep the ledger although a source's query has changed. */
  readonly keepCoverage?: boolean | undefined;
  /** Stop after this many requests, retries included. */
  readonly maxRequests?: number | undefined;
  /** Stop after this long: a duration such as `50m`. */
  readonly maxTime?: string | undefined;
  /** Fetch recent time first. */
  readonly newestFirst?: boolean | undefined;
  /** The codes of warnings that make the run incomplete. */
  readonly failOn?: readonly string[] | undefined;
}
