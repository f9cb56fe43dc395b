import type { EvidenceKind } from '../../core/ledger.js';
import { hull, type Span } from '../../core/span.js';
import type { LatestAudits } from '../../history/audit-sample.js';
import type { LagResult } from '../../sync/results.js';
import type { Summary } from '../../sync/summary.js';
import type { State, Stretch } from './coverage.js';
import { counted, formatCount } from './wording.js';

export interface SourceStatus {
  readonly name: string;
  readonly kind: 'archive' | 'feed' | 'catalogue';
  /** Where it is read from, without secrets: its URL template, or its files or module. */
  readonly url: string | null;
  /** How many partitions the status speaks of. Null for a source without any. */
  readonly partitions: number | null;
  /** Current records that came from it. */
  readonly records: number;
  /** Null where none was found. */
  readonly row_cap: number | null;
  readonly byte_cap: number | null;
  readonly keeps: 'oldest' | 'newest' | 'any' | null;
  readonly max_span_days: number | null;
  /** When its latest complete window was asked for. */
  readonly last_complete_at: string | null;
  readonly coverage: readonly {
    readonly start: string;
    readonly end: string;
    readonly outcome: Exclude<State, 'provisional'>;
    /** Complete when it was asked for, but so recent then that records may still arrive. */
    readonly provisional?: true;
  }[];
  /** The records that it serves in each year of its coverage, those that another source has too among them. */
  readonly years: readonly { readonly year: number; readonly records: number }[];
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
  /** The `name=value` pairs that it is limited to. Runs and audits are those of the whole dataset. */
  readonly partition: readonly string[];
  /** When the last complete update began. */
  readonly last_update_at: string | null;
  /** That is longer ago than `maxAge`, or there has been none. False without `maxAge`. */
  readonly stale: boolean;
  /** The run that is under way. */
  readonly running: { readonly started_at: string } | null;
  /** The latest `verify --sample`. */
  readonly audit: NonNullable<LatestAudits['sample']> | null;
  /** Records in final time that only a later source has. */
  readonly unmatched: readonly { readonly source: string; readonly records: number }[];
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
  /** How many complete windows rest on each kind of evidence. */
  readonly evidence: ReadonlyMap<EvidenceKind, number>;
  readonly audits: LatestAudits;
  /** The latest first, each with the last run that gave it. */
  readonly warnings: readonly { readonly code: string; readonly message: string; readonly at: string }[];
}

export const stretchesIn = ({ coverage }: SourceStatus): Stretch[] =>
  coverage.map(({ start, end, outcome, provisional }) => ({
    start: Date.parse(start),
    end: Date.parse(end),
    state: provisional ? 'provisional' : outcome,
  }));

export const recordsInYear = ({ years }: SourceStatus, year: number): number =>
  years.find((each) => each.year === year)?.records ?? 0;

/** From the first to the last instant that is provisional in any of the sources. */
export const provisionalTime = (sources: readonly SourceStatus[]): Span | null =>
  hull(sources.flatMap(stretchesIn).filter(({ state }) => state === 'provisional'));

export const describeSource = (source: SourceStatus): string[] => [
  counted(source.records, 'record'),
  ...(source.partitions === null ? [] : [counted(source.partitions, 'partition')]),
  source.kind === 'archive' ? describeLimits(source) : source.kind,
];

function describeLimits({ row_cap, byte_cap, keeps, max_span_days }: SourceStatus): string {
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
