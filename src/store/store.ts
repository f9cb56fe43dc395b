import type { SourceConfig } from '../config/dataset.js';
import type { Emit, Warning } from '../core/events.js';
import type { HashIndex } from '../core/hash-index.js';
import type { Learned, LedgerEntry, Verdict } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { SentRequests } from '../core/sent-requests.js';
import type { Span } from '../core/span.js';
import type { AnswerEnd, AnswerStart } from '../history/answer.js';
import type { RecordCounts } from '../history/decide.js';
import type { LatenessBucket } from '../history/lateness.js';
import type { RefetchRequest, ScanResult, SettleOptions } from '../history/open-key-scan.js';
import type { StreamName } from '../history/streams.js';
import type { Review } from './review.js';

export type { LatenessBucket, RefetchRequest, SettleOptions, StreamName };

/** Takes one answer page by page. Nothing is stored until `finish`. */
export interface AnswerWriter {
  /** With `continues`, the rows are a further part of the page before. */
  append(rows: readonly Row[], continues?: boolean): Promise<void>;
  /** Drops the rows that were appended so far. An answer that is given up ends with this. */
  restart(): Promise<void>;
  /** The distinct appended rows that are not stored with their detail page. */
  lackingDetail(): Promise<Row[]>;
  /** Puts rows with their detail page in the place of their appended equals. */
  addDetails(rows: readonly Row[]): Promise<void>;
  /** Stores the rows and their ledger row in one transaction. Throws a `CannotRunError` if a later run has begun. */
  finish(end: AnswerEnd): Promise<Stored>;
}

export interface Stored {
  readonly answer: number;
  /** Distinct rows that the stream did not hold. */
  readonly arrived: number;
  /** The times of the records that came late. */
  readonly late: readonly number[];
  /** How many keys the stream serves in the window that the answer lacks. Null where that was not looked up. */
  readonly lacked: number | null;
}

export interface RunRecord {
  readonly id: number;
  /** Null where the run named no start, as with a feed's update or a catalogue. */
  readonly askedStart: number | null;
  readonly askedEnd: number;
  readonly startedAt: number;
}

export interface RunEnd {
  readonly complete: boolean;
  /** It set out to bring the dataset up to the present. */
  readonly isUpdate: boolean;
  readonly requests: number;
  readonly warnings?: readonly Pick<Warning, 'code' | 'message'>[];
}

export interface LeaseRequest {
  /** Equal for two runs that were asked to do the same. */
  readonly purpose: string;
  readonly signal: AbortSignal;
  readonly emit: Emit;
}

/** How a source's fingerprint differs from the one that its coverage was gathered under. */
export interface SourceChange {
  readonly parts: readonly string[];
  /** Counts the distinct rows that are stored as they are, and those whose key is not stored. */
  recognise(rows: readonly Row[]): Promise<{ equal: number; unknown: number }>;
}

export interface SourceState {
  /** Its coverage was gathered with another query than the config now has. */
  readonly queryChanged: boolean;
  /** Without `queryChanged`, the change may leave the rows as they are, and the next run finds out. */
  readonly change?: SourceChange;
  readonly learned: Learned;
}

export interface Settled extends Pick<ScanResult, 'held' | 'retentions'> {
  /** What became visible to users during this run, by whichever write. */
  readonly records: Readonly<RecordCounts>;
  /** `key_collision` and `unreadable_value`. */
  readonly warnings: readonly Warning[];
  /** How the stored records of the run's sources contradict the config. The run stops if there is any. */
  readonly misfits: readonly string[];
}

/** One dataset in a database, as a run sees it. Reading a dataset that was never written gives nothing, and writes nothing. */
export interface Store {
  readonly review: Review;
  /** Registers the dataset, its sources and its views. Throws a `UsageError` that points to `rekey` if identities changed. */
  prepare(): Promise<void>;
  /** Moves back the stamps of a clock that was ahead, and says so. Throws a `UsageError` if the present clock is behind. */
  checkClock?(isTrusted: boolean): Promise<Warning | undefined>;
  sourceState(source: SourceConfig): Promise<SourceState>;
  /** Takes the config's query as the source's own, with or without the ledger of the old one. */
  adoptQuery(source: SourceConfig, keepCoverage: boolean): Promise<void>;
  remember(source: SourceConfig, learned: Learned): Promise<void>;

  /** The count behind `http.quota`, which all datasets share. */
  readonly sentRequests?: SentRequests;

  /** Does the work once no other run has the dataset. Throws `DatasetInUse` if one with the same purpose is under way. */
  withLease<T>(request: LeaseRequest, work: () => Promise<T>): Promise<T>;
  /** From here on, the writes of earlier runs are refused. */
  startRun(askedStart: number | null, askedEnd: number): Promise<number>;
  endRun(run: number, end: RunEnd): Promise<void>;
  /** The runs that asked for the earliest and the latest time, and the latest run. Oldest first. */
  runs(): Promise<RunRecord[]>;

  /**
   * To be called before the request is sent, since the answer counts as newer than all that is stored by then. `hashes`
   * is an index that the writer shares with others who are given the same rows.
   */
  beginAnswer(start: AnswerStart, hashes?: HashIndex): Promise<AnswerWriter>;
  recordVerdicts(verdicts: readonly Verdict[]): Promise<void>;
  /** Under the source's present query, oldest answer first. All but the stream's latest run may be folded. */
  ledger(stream: StreamName): Promise<LedgerEntry[]>;
  /** The `ledger` of each of the source's partitions that has one, by label. */
  ledgers(source: SourceConfig): Promise<ReadonlyMap<string | null, LedgerEntry[]>>;
  /** As `ledger`, with every answer as it was judged. */
  wholeLedger(stream: StreamName): Promise<LedgerEntry[]>;

  /** The times of up to `limit` rows that the stream serves, the nearest to `near` on either side, ascending. */
  knownTimes(stream: StreamName, near: number, limit: number): Promise<number[]>;
  /** The time of the newest row that the source serves. */
  newestTime(source: SourceConfig): Promise<number | null>;
  /** The rows that the stream serves in the span, as its own total would count them. */
  countServed(stream: StreamName, span: Span | null): Promise<number>;
  lateness(source: SourceConfig): Promise<LatenessBucket[]>;

  /** The time that must be fetched again before every key can be settled. */
  refetchRequests(options: SettleOptions): Promise<RefetchRequest[]>;
  /** Makes every amendment and withdrawal that the evidence allows. Keys that need a refetch stay as they are. */
  settle(options: SettleOptions): Promise<Settled>;
}
