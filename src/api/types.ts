// The library's public types. Nothing imported here may need the types of Node, pg or Luxon, which users may lack.

import type { CommandTarget } from '../core/command-line.js';
import type { ProgressEvent } from '../core/events.js';
import type { RangeOptions } from '../core/period.js';
import type { InitChoices } from '../operations/init/choices.js';
import type { Status } from '../operations/report/status.js';
import type { CopyResult, DumpSummary, PreviewResult, RekeyResult, ResultBatch } from '../operations/results.js';
import type { Reconciliation } from '../operations/verify/reconcile-result.js';
import type { TotalsVerification } from '../operations/verify/result.js';
import type { SampleOptions, SampleVerification } from '../operations/verify/sample-result.js';
import type { GapOptions, PartitionOptions, RunSelection } from '../sync/options.js';
import type { LagResult, ProbeResult, SourceVerification } from '../sync/results.js';
import type { Plan, Summary } from '../sync/summary.js';

export interface CallOptions {
  /** On abort, the call rejects with the signal's reason. What was committed stays. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((event: ProgressEvent) => void) | undefined;
}

/** Its `signal` and `onProgress` hold for every call, beside the call's own. */
export interface OpenOptions extends CallOptions {
  /** A Postgres URL or a directory. Default: `BACKFILL_DATABASE_URL`, else `.backfill` beside the config. */
  readonly database?: string | undefined;
  /** In place of `process.env`, except for the variables of Postgres, such as `PGPASSWORD`. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** The `--config` and `--database` that the commands in repairs, warnings and errors carry. Default: neither. */
  readonly target?: CommandTarget | undefined;
}

export interface Distribution {
  /** Have `backfill worker` processes fetch the windows. It needs a Postgres server. */
  readonly distributed?: boolean | undefined;
}

export interface RunOptions extends RunSelection, Distribution, CallOptions {}

export interface GapsOptions
  extends GapOptions,
    Pick<RunSelection, 'maxRequests' | 'maxTime' | 'newestFirst' | 'failOn'>,
    Distribution,
    CallOptions {
  /** Only list the gaps, and send nothing. */
  readonly list?: boolean | undefined;
  /** Accept the gaps that were tried, for this reason. */
  readonly accept?: string | undefined;
  /** Apply withdrawals that were held back because there were so many. */
  readonly allowWithdrawals?: boolean | undefined;
}

export interface ReconcileOptions extends CallOptions, Omit<GapOptions, 'partition'> {
  /** Withdraw the records that are listed. Their source does not bring them back. */
  readonly withdraw?: boolean | undefined;
}

export interface VerifyOptions extends CallOptions {
  /** Fetch the spans that differ, and compare again. */
  readonly repair?: boolean | undefined;
}

export interface RecordsOptions extends RangeOptions, PartitionOptions, Pick<CallOptions, 'signal'> {
  /** Every version, with `_valid_from` and `_valid_to`. */
  readonly history?: boolean | undefined;
  /** The records that were current then. */
  readonly asOf?: string | undefined;
  /** What changed since then, with `_change` and `_changed_at`. */
  readonly changesSince?: string | undefined;
}

/** As in a JSON Lines export. A number that JavaScript would round is a string of its digits. */
export type DatasetRecord<Fields extends object = Record<string, unknown>> = Fields & {
  _record_id: number;
  _source: string;
  _first_seen: string;
  /** The texts that were not of their field's type, by field. */
  _unreadable?: Record<string, string> | null;
  _valid_from?: string;
  _valid_to?: string | null;
  _change?: 'new' | 'amended' | 'withdrawn';
  _changed_at?: string;
  /** With `changesSince` and several sources: the source whose version this amendment took over from. */
  _taken_over_from?: string | null;
  /** In the watch of a project. */
  _dataset?: string;
};

/** Takes an output chunk by chunk, in place of a file. The next chunk waits for a promise that it gives. */
export type ChunkWriter = (chunk: string | Uint8Array) => void | Promise<void>;

export interface StatusOptions extends PartitionOptions, CallOptions {
  /** A duration such as `36h`. The status is `stale` if the last complete update is older. */
  readonly maxAge?: string | undefined;
  /** Also write the report page to this file. */
  readonly html?: string | undefined;
  /** Takes the report page. */
  readonly write?: ChunkWriter | undefined;
}

export interface ExportOptions extends RecordsOptions, CallOptions {
  readonly out?: string | undefined;
  /** Default: by the extension of `out`, else CSV. */
  readonly format?: 'csv' | 'json' | 'jsonl' | 'parquet' | 'xlsx' | undefined;
  /** A copy to keep up to date, in place of `out`: a Postgres URL, or a folder for Parquet files. */
  readonly into?: string | undefined;
  /** The table that `into` keeps in Postgres. Default: the dataset's name. */
  readonly table?: string | undefined;
  /** Writes the result of this read-only query, in place of the records. */
  readonly query?: string | undefined;
  /** Makes JSON Lines the default in place of CSV. */
  readonly json?: boolean | undefined;
  readonly write?: ChunkWriter | undefined;
}

export interface ExportResult {
  readonly dataset: string;
  readonly records: number;
  /** What the exported range lacks, as sentences. Empty if it is complete. */
  readonly missing: readonly string[];
  /** Only with `into`. */
  readonly copy?: CopyResult;
}

export interface PreviewOptions extends GapOptions, CallOptions {
  /** Keeps a number that JavaScript would round as an object, which `text.stringifyJson` writes as a number. */
  readonly exactNumbers?: boolean | undefined;
}

export interface ProbeOptions extends GapOptions, CallOptions {}

export interface WatchOptions extends CallOptions {
  /** The time between cycles, such as `30s`. Default: `5m`. */
  readonly every?: string | undefined;
  /** Stop after this many. Default: never. */
  readonly cycles?: number | undefined;
  /** A URL to POST the records to. */
  readonly notify?: string | undefined;
  /** An SQL condition on the dataset's view. Only records that meet it are announced. */
  readonly where?: string | undefined;
  /** Also announce amendments and withdrawals, with `_change`. */
  readonly changes?: boolean | undefined;
  /** A template such as `{title}: {price}`. Each record is posted to `notify` as `{ "text": … }`. */
  readonly message?: string | undefined;
  /** Takes each new record. If it throws, the watch ends, and the next one gives that batch again. */
  readonly onRecord?: ((record: DatasetRecord) => unknown) | undefined;
  /** Takes the new records as JSON Lines. */
  readonly write?: ChunkWriter | undefined;
  /** Called after each update that reaches its end, with the milliseconds that it took. */
  readonly onUpdate?: ((summary: Summary, elapsed: number) => void) | undefined;
  /** Called for each failure that does not end the watch. */
  readonly onFailure?: ((message: string) => void) | undefined;
}

/** How the last cycle ended. */
export interface WatchResult {
  readonly complete: boolean;
  readonly summary: Summary | null;
  /** Records that `notify` has yet to take. */
  readonly waiting: number;
}

export interface RekeyOptions extends CallOptions {
  /** Show what would merge or part, and change nothing. */
  readonly dryRun?: boolean | undefined;
}

export interface DumpOptions extends CallOptions {
  readonly write?: ChunkWriter | undefined;
}

export interface DropOptions extends CallOptions {
  /** Without it, the call is refused. */
  readonly yes?: boolean | undefined;
}

export interface InitOptions extends InitChoices, Omit<OpenOptions, 'database'> {}

export interface OpenDataset {
  readonly name: string;
  readonly timezone: string;
  /** `isReadToEnd` is false for a feed, of which an update reads only the newest pages. */
  readonly sources: readonly {
    readonly name: string;
    readonly kind: Status['sources'][number]['kind'];
    readonly isReadToEnd: boolean;
  }[];
  /** Hides the config's secrets in a text. */
  redact(text: string): string;
  /** Gives the windows that a run would ask for, and sends nothing. */
  run(options: RunOptions & { readonly dryRun: true }): Promise<Plan>;
  /** Fetches what the range lacks; without `from`, updates. Gaps do not make it reject: look at `complete`. */
  run(options?: RunOptions & { readonly dryRun?: false | undefined }): Promise<Summary>;
  /** Fetches the gaps again, or lists or accepts them. */
  gaps(options?: GapsOptions): Promise<Summary>;
  /** Compares the records with a totals file. */
  verify(file: string, options?: VerifyOptions): Promise<TotalsVerification>;
  /** Asks again for days drawn at random, and bounds the share of days that differ from what is stored. */
  verify(options: VerifyOptions & GapOptions & SampleOptions): Promise<SampleVerification>;
  /** Compares the records with each source's own count, month by month. */
  verify(options?: VerifyOptions & GapOptions): Promise<SourceVerification>;
  /** Lists the records that only a later source has where the first is final, each beside its likely twin. */
  reconcile(options?: ReconcileOptions): Promise<Reconciliation>;
  /** Streams the records in the order of time. `Fields` is taken on trust. */
  records<Fields extends object = Record<string, unknown>>(
    options?: RecordsOptions,
  ): AsyncIterableIterator<DatasetRecord<Fields>>;
  /** Coverage, gaps and what is known of each source. */
  status(options?: StatusOptions): Promise<Status>;
  /** Writes the records to the file `out`, or to `write`. */
  export(options: ExportOptions): Promise<ExportResult>;
  /** Runs one read-only query. A number that JavaScript would round is a string of its digits. */
  sql<Row extends object = Record<string, unknown>>(query: string, options?: CallOptions): Promise<Row[]>;
  /** Streams the result of a query, with each value as JSON text. */
  sqlBatches(query: string, options?: CallOptions): AsyncIterableIterator<ResultBatch>;
  /** Updates again and again, and announces each new record once. */
  watch(options: WatchOptions): Promise<WatchResult>;
  /** Walks one window's pages, and stores nothing. */
  preview(options?: PreviewOptions): Promise<PreviewResult>;
  /** Finds each source's row cap and span limit. It needs `from`. */
  probe(options: ProbeOptions): Promise<ProbeResult>;
  /** How late records arrive. */
  lag(options?: CallOptions): Promise<LagResult>;
  /** Rebuilds the records after `key`, `fields` or `map` changed. */
  rekey(options?: RekeyOptions): Promise<RekeyResult>;
  /** Writes the dataset, its history and its ledger to one file. */
  dump(file: string, options?: DumpOptions): Promise<DumpSummary>;
  /** Reads a dump into a database that lacks the dataset. */
  restore(file: string, options?: CallOptions): Promise<DumpSummary>;
  /** Removes the dataset for good. `dropped` is false if the database did not have it. */
  drop(options?: DropOptions): Promise<{ readonly dataset: string; readonly dropped: boolean }>;
  /** Fetches the windows that distributed runs queue, until it is aborted or the dataset is closed. */
  worker(options?: CallOptions): Promise<never>;
  /** Stops the calls under way, and lets go of the database. */
  close(): Promise<void>;
}
