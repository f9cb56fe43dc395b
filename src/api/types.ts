// The library's promises. Nothing imported here may need the types of Node, pg or Luxon, which users may lack.
import type { ProgressEvent } from '../core/events.js';
import type { RangeOptions } from '../core/period.js';
import type { TotalsVerification } from '../operations/verify/result.js';
import type { GapOptions, RunOptions as RunSelection } from '../sync/options.js';
import type { SourceVerification } from '../sync/results.js';
import type { Summary } from '../sync/summary.js';

export interface CallOptions {
  /** On abort, the call rejects with the signal's reason. What was committed stays. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((event: ProgressEvent) => void) | undefined;
}

/** Its `signal` and `onProgress` hold for every call, beside the call's own. */
export interface OpenOptions extends CallOptions {
  /** A Postgres URL or a directory. Default: `BACKFILL_DATABASE_URL`, else `.backfill` beside the config. */
  readonly database?: string | undefined;
  /** In place of `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
}

export interface Distribution {
  /** Have `backfill worker` processes fetch the windows. It needs a Postgres server. */
  readonly distributed?: boolean | undefined;
}

export interface RunOptions extends RunSelection, Distribution, CallOptions {}

export interface GapsOptions extends GapOptions, Distribution, CallOptions {
  /** Only list the gaps, and send nothing. */
  readonly list?: boolean | undefined;
  /** Accept the gaps that were tried, for this reason. */
  readonly accept?: string | undefined;
  /** Apply withdrawals that were held back because there were so many. */
  readonly allowWithdrawals?: boolean | undefined;
}

export interface VerifyOptions extends CallOptions {
  /** Fetch the spans that differ, and compare again. */
  readonly repair?: boolean | undefined;
}

export interface RecordsOptions extends RangeOptions, Pick<CallOptions, 'signal'> {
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
};

export interface OpenDataset {
  readonly name: string;
  /** Fetches what the range lacks; without `from`, updates. Gaps do not make it reject: look at `complete`. */
  run(options?: RunOptions): Promise<Summary>;
  /** Fetches the gaps again, or lists or accepts them. */
  gaps(options?: GapsOptions): Promise<Summary>;
  /** Compares the records with a totals file. */
  verify(file: string, options?: VerifyOptions): Promise<TotalsVerification>;
  /** Compares the records with each source's own count, month by month. */
  verify(options?: VerifyOptions & GapOptions): Promise<SourceVerification>;
  /** Streams the records in the order of time. `Fields` is taken on trust. */
  records<Fields extends object = Record<string, unknown>>(
    options?: RecordsOptions,
  ): AsyncIterableIterator<DatasetRecord<Fields>>;
  /** Stops the calls under way, and lets go of the database. */
  close(): Promise<void>;
}
