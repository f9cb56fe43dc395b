import type { SourceConfig } from '../config/dataset.js';
import type { Warning } from '../core/events.js';
import type { Finding, Learned, LedgerEntry, Verdict } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';

/** One source and partition: what a ledger belongs to. */
export interface StreamName {
  readonly source: string;
  /** A partition's `label`. */
  readonly partition: string | null;
}

export interface Attempt {
  readonly stream: StreamName;
  readonly run: number;
  /** Null for a catalogue. */
  readonly span: Span | null;
  readonly askedAt: number;
  /** The dataset's stamp as it was before the request, from `stamp()`. */
  readonly stampBefore: number;
  /** As served, with any duplicates, and with any that lie outside the span. */
  readonly rows: readonly Row[];
  /** How many rows the answer had, which for a check is more than are stored. */
  readonly served: number;
  /** The first verdict. Only a pending or complete answer notes misses. */
  readonly finding: Pick<Finding, 'outcome' | 'evidence'>;
  /** Where it notes misses, if not in all of its span. */
  readonly missesWithin?: readonly Span[] | undefined;
  /** What earlier runs had completed. A new key in there came late. */
  readonly coveredBefore: readonly Span[];
}

/** Takes one answer page by page. Nothing is stored until `finish`, so one that is dropped leaves nothing behind. */
export interface AnswerWriter {
  append(rows: readonly Row[]): Promise<void>;
  /** Drops the rows that were appended so far. */
  restart(): Promise<void>;
  /** The distinct appended rows that are not stored with their detail page. */
  lackingDetail(): Promise<Row[]>;
  /** Puts rows with their detail page in the place of their appended equals. */
  addDetails(rows: readonly Row[]): Promise<void>;
  /**
   * Stores the rows and their ledger row in one transaction. Gives `raced`, and stores nothing, if another run has
   * meanwhile stored a different answer for the same time.
   */
  finish(end: Pick<Attempt, 'span' | 'served' | 'finding'>): Promise<Stored | 'raced'>;
}

export interface Stored {
  readonly answer: number;
  /** Distinct rows that the stream did not hold. */
  readonly arrived: number;
  /** The times of the records that came late. */
  readonly late: readonly number[];
}

export interface RunRecord {
  readonly id: number;
  /** Null where the run named no start, as with a feed's update or a catalogue. */
  readonly askedStart: number | null;
  readonly askedEnd: number;
  readonly startedAt: number;
}

export interface SourceState {
  /** Its coverage was gathered with another query than the config now has. */
  readonly queryChanged: boolean;
  readonly learned: Learned;
}

/** How many records came how many whole days late. */
export interface LatenessBucket {
  readonly basis: 'published' | 'observed';
  readonly days: number;
  readonly records: number;
}

export interface SettleOptions {
  readonly run: number;
  readonly allowWithdrawals: boolean;
  /** The sources that this run asked. */
  readonly sources: readonly string[];
}

/** Time that must be asked for again before a key can be settled. */
export interface RefetchRequest {
  readonly stream: StreamName;
  /** Null for a catalogue. */
  readonly span: Span | null;
}

export interface Settled {
  /** What became visible to users during this run, by whichever write. */
  readonly records: { readonly new: number; readonly amended: number; readonly withdrawn: number };
  /** `key_collision`, `mass_withdrawal` and `unreadable_value`. */
  readonly warnings: readonly Warning[];
  /** How the stored records of the run's sources contradict the config. The run stops if there is any. */
  readonly misfits: readonly string[];
}

/** One dataset in a database, as a run sees it. Reading a dataset that was never written gives nothing, and writes nothing. */
export interface Store {
  /** Registers the dataset, its sources and its views. Throws a `UsageError` that points to `rekey` if identities changed. */
  prepare(): Promise<void>;
  sourceState(source: SourceConfig): Promise<SourceState>;
  /** Takes the config's query as the source's own, with or without the ledger of the old one. */
  adoptQuery(source: SourceConfig, keepCoverage: boolean): Promise<void>;
  remember(source: SourceConfig, learned: Learned): Promise<void>;

  startRun(askedStart: number | null, askedEnd: number): Promise<number>;
  runs(): Promise<RunRecord[]>;

  stamp(): Promise<number>;
  /**
   * Rows and ledger row in one transaction. Gives `raced`, and stores nothing, if another run stored an overlapping
   * answer since `stampBefore` that differs from this one.
   */
  storeAttempt(attempt: Attempt): Promise<Stored | 'raced'>;
  /** To be called before the request is sent, since the answer counts as newer than all that is stored by then. */
  beginAnswer(start: Pick<Attempt, 'stream' | 'run' | 'coveredBefore' | 'missesWithin'>): Promise<AnswerWriter>;
  recordVerdicts(verdicts: readonly Verdict[]): Promise<void>;
  /** Under the source's present query, oldest answer first. */
  ledger(stream: StreamName): Promise<LedgerEntry[]>;

  /** Those of the rows that are not stored with their detail page. */
  lackingDetail(stream: StreamName, rows: readonly Row[]): Promise<Row[]>;
  /** The times of up to `limit` rows that the stream serves, the nearest to `near` on either side, ascending. */
  knownTimes(stream: StreamName, near: number, limit: number): Promise<number[]>;
  /** The time of the newest row that the source serves. */
  newestTime(source: SourceConfig): Promise<number | null>;
  /** The rows that the stream serves in the span, as its own total would count them. */
  countServed(stream: StreamName, span: Span | null): Promise<number>;
  lateness(source: SourceConfig): Promise<LatenessBucket[]>;

  /** What settling needs to know and this run has not seen. */
  questions(options: SettleOptions): Promise<RefetchRequest[]>;
  /** Makes every amendment and withdrawal that the evidence allows. Keys with a question open stay as they are. */
  settle(options: SettleOptions): Promise<Settled>;
}
