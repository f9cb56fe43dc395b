// The store's part in audits, and in holding sources against each other.
import type { Span } from '../core/span.js';
import type { AuditedRow } from '../history/audit.js';
import type { AuditResults, LatestAudits } from '../history/audit-sample.js';
import type { StreamName } from '../history/streams.js';
import type { ShownRecord } from '../history/twins.js';

/** The current records of some sources in some time. */
export interface RecordScope {
  readonly sources: readonly string[];
  /** Null stands for all records, also those without a time. */
  readonly spans: readonly (Span | null)[];
}

export interface Review {
  /** Prepares the store as far as the role may, so that later reads do not each read the list of all streams. */
  prepareToRead(): Promise<void>;
  /** The rows that the stream serves in the span, and those with one of these keys. */
  auditedRows(stream: StreamName, span: Span, keyHashes: readonly string[]): Promise<AuditedRow[]>;
  /** For each day of the span in which the runs after `afterRun` found a row new or absent, the time of one such row. */
  changedTimes(stream: StreamName, span: Span, afterRun: number): Promise<number[]>;
  /** Does nothing under a role that may only read. */
  recordAudit<Kind extends keyof AuditResults>(kind: Kind, result: AuditResults[Kind]): Promise<void>;
  latestAudits(): Promise<LatestAudits>;
  /** The names of the sources whose first load has ended with records that fit the config. */
  fittedSources(): Promise<string[]>;
  countRecords(scope: RecordScope): Promise<number>;
  /** In the order of time. With `unknownTo`, only those whose key that source has never had. */
  listRecords(scope: RecordScope, unknownTo?: string): Promise<ShownRecord[]>;
  /** Withdraws these versions, if they are still current, for as long as only their source has the key. Gives how many. */
  retire(versions: readonly number[]): Promise<number>;
}

/** For a dataset that was never written. */
export const emptyReview: Review = {
  prepareToRead: async () => {},
  auditedRows: async () => [],
  changedTimes: async () => [],
  recordAudit: async () => {},
  latestAudits: async () => ({}),
  fittedSources: async () => [],
  countRecords: async () => 0,
  listRecords: async () => [],
  retire: async () => 0,
};
