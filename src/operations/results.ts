// What operations give their callers. These types are public, so they must not need those of Node, pg or Luxon.
import type { Warning } from '../core/events.js';
import type { Fields } from '../records/value.js';

export interface Regrouped {
  /** How many keys. */
  readonly count: number;
  /** A few of them, in words. */
  readonly examples: readonly string[];
}

export interface RekeyResult {
  readonly dataset: string;
  readonly dry_run: boolean;
  /** Current records. */
  readonly records: { readonly before: number; readonly after: number };
  /** Keys that have more than one current row. */
  readonly shared_keys: { readonly before: number; readonly after: number };
  /** New keys that gather rows of several old ones, or rows that are now equal. */
  readonly merged: Regrouped;
  /** Old keys whose rows now have several. */
  readonly parted: Regrouped;
  readonly warnings: readonly Warning[];
}

/** What was dumped or restored. */
export interface DumpSummary {
  readonly dataset: string;
  readonly file: string;
  readonly created_at: string;
  readonly bytes: number;
  /** The number of rows in each table. */
  readonly rows: Readonly<Record<string, number>>;
}

export interface ResultBatch {
  /** No two have one name. */
  readonly columns: readonly { readonly name: string; readonly isNumber: boolean }[];
  /** Each value as JSON text. */
  readonly rows: readonly (readonly string[])[];
}

/** What `export --into` did. */
export interface CopyResult {
  /** The table or the folder, with no password. */
  readonly place: string;
  /** What `written` and `removed` count. */
  readonly unit: 'row' | 'file';
  readonly written: number;
  readonly removed: number;
}

export interface PreviewResult {
  readonly source: string;
  readonly partition: string | null;
  /** The window. Null for a feed or a catalogue. */
  readonly start: string | null;
  readonly end: string | null;
  readonly pages: readonly { readonly url: string; readonly rows: number }[];
  /** Why paging stopped. */
  readonly stop: string;
  readonly total: number | null;
  /** The first few, as they would be stored. */
  readonly records: readonly Fields[];
  /** What would keep a run from succeeding. */
  readonly problem: string | null;
  readonly warnings: readonly Warning[];
}

export interface InitResult {
  readonly file: string;
  readonly dataset: string;
  /** What was found, in words, by topic. */
  readonly found: Readonly<Record<string, string>>;
  readonly unsure: readonly { readonly about: string; readonly text: string }[];
  /** The environment variables to set. */
  readonly variables: readonly { readonly name: string; readonly holds: string }[];
  readonly requests: number;
  /** Why the config failed its check. */
  readonly problem: string | null;
  /** The command to run next. */
  readonly next: string;
}
