import type { CountDifference } from '../../sync/results.js';
import type { Summary } from '../../sync/summary.js';

/** Stored records against a totals file. This is the `--json` output of `verify FILE`. */
export interface TotalsVerification {
  readonly ok: boolean;
  readonly checks: readonly {
    readonly line: number;
    /** A number that JavaScript would round is a string of its digits. */
    readonly expected: number | string;
    readonly actual: number | string;
    /** What the further copies of equal rows would add to `actual`. Absent where that is nothing. */
    readonly copies?: number | string;
    readonly ok: boolean;
    /** Where the sources' own counts differ from the stored rows in its time. Absent if they could not be asked. */
    readonly differences?: readonly CountDifference[];
    /** Why the two differ, where copies explain it. */
    readonly note?: string;
    /** Half-open ISO instants. Null at an end that is not limited. */
    readonly start: string | null;
    readonly end: string | null;
    /** Each field that the check filters on, with its canonical value. */
    readonly filters: Readonly<Record<string, string | null>>;
    readonly sum: string | null;
  }[];
  /** The run that `repair` made, if it made one. */
  readonly refetched: Summary | null;
}
