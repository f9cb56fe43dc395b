import type { LagResult } from '../../sync/results.js';
import type { Summary } from '../../sync/summary.js';
import type { State, Stretch } from './coverage.js';
import { counted, formatCount } from './wording.js';

export interface SourceStatus {
  readonly name: string;
  readonly kind: 'archive' | 'feed' | 'catalogue';
  /** Current records that came from it. */
  readonly records: number;
  /** Null where none was found. */
  readonly row_cap: number | null;
  readonly byte_cap: number | null;
  readonly keeps: 'oldest' | 'newest' | 'any' | null;
  readonly max_span_days: number | null;
  /** When its latest complete window was asked for. */
  readonly last_complete_at: string | null;
  readonly coverage: readonly { readonly start: string; readonly end: string; readonly outcome: State }[];
}

export interface RunStatus {
  readonly started_at: string;
  readonly start: string | null;
  readonly end: string;
  readonly windows: Summary['windows'];
  readonly records: Omit<Summary['records'], 'unchanged'>;
}

/** The `--json` output of `status`. */
export interface Status
  extends Pick<Summary, 'dataset' | 'complete' | 'range' | 'gaps' | 'accepted' | 'advice' | 'repair'> {
  readonly timezone: string;
  readonly as_of: string;
  readonly records: number;
  readonly sources: readonly SourceStatus[];
  /** The latest first. */
  readonly runs: readonly RunStatus[];
}

export interface PlottedAnswer {
  readonly days: number;
  readonly rows: number;
  /** Its whole window was called complete. */
  readonly whole: boolean;
}

/** What the report page draws. */
export interface ReportData {
  readonly status: Status;
  readonly volume: {
    readonly unit: 'day' | 'month' | 'year';
    readonly buckets: readonly { readonly start: number; readonly end: number; readonly records: number }[];
  };
  /** By source. */
  readonly answers: ReadonlyMap<string, readonly PlottedAnswer[]>;
  readonly lag: LagResult;
}

export const stretchesIn = ({ coverage }: SourceStatus): Stretch[] =>
  coverage.map(({ start, end, outcome }) => ({ start: Date.parse(start), end: Date.parse(end), state: outcome }));

export function describeLimits({ row_cap, byte_cap, keeps, max_span_days }: SourceStatus): string {
  const caps = [row_cap && counted(row_cap, 'row'), byte_cap && `about ${formatCount(byte_cap)} bytes`].filter(Boolean);
  const kept = keeps && keeps !== 'any' ? `, keeping the ${keeps}` : '';
  const limits = [
    caps.length > 0 && `cuts answers at ${caps.join(' or ')}${kept}`,
    max_span_days && `answers at most ${counted(max_span_days, 'day')} at once`,
  ];
  return limits.filter(Boolean).join('; ') || 'no limit seen';
}

export function describeVerdict({ runs, complete, accepted }: Status): string {
  if (runs.length === 0) return 'nothing fetched yet';
  if (!complete) return 'incomplete';
  return accepted.length > 0 ? 'complete but for accepted gaps' : 'complete';
}
