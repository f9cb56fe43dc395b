/** What a planner knows of its run's budget. Widths count grid units. */
export interface ScanBudget {
  /** Recent time is to be covered first. */
  readonly newestFirst: boolean;
  /** False where the run may send any number of requests. */
  readonly isLimited: boolean;
  /** A request was refused, so no other can be sent. */
  readonly isSpent: boolean;
  /** The widest window that leaves enough requests to prove all that is fetched. It is 0 where none does. */
  widestAffordable(work: OpenWork): number;
  /** Whether a search for any row can go on, and still leave enough to use the row that it finds. */
  maySearch(): boolean;
  /** The scan has ended. `isCutShort` if it left work undone for the budget's sake. */
  release(isCutShort: boolean): void;
}

export interface OpenWork {
  /** The time that no answer or request stands for yet. */
  readonly remaining: number;
  /** The widest window that the source allows. */
  readonly widest: number;
  /** The widths of the requests under way. */
  readonly underWay: readonly number[];
  /** The widths of the answers that await their evidence. */
  readonly pending: readonly number[];
  /** The source cuts its answers, which takes more tests. */
  readonly hasCap: boolean;
}

export const NO_BUDGET: ScanBudget = {
  newestFirst: false,
  isLimited: false,
  isSpent: false,
  widestAffordable: () => Infinity,
  maySearch: () => true,
  release() {},
};
