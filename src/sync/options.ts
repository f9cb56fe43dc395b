import type { RangeOptions } from '../core/period.js';

export interface GapOptions extends RangeOptions {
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
}
