import type { PackedTexts } from './packed-texts.js';

/** One record as a source served it, made canonical and ready to compare and store. */
export interface Row {
  /** 128 bits of SHA-256 as 32 hex digits, over the canonical key fields. */
  readonly keyHash: string;
  /** The same hash over all fields except nulls, volatile fields, detail fields and values added by a partition. */
  readonly rowHash: string;
  /** The value of the source's time field. A date counts as its midnight in the source's zone. */
  readonly at: number | null;
  /** The canonical text of each of the dataset's `fields`, in their order. Postgres can cast every one. */
  readonly typed: PackedTexts;
  /** The texts of the typed fields that could not be read, as a JSON object. Null where there are none. */
  readonly unreadable: string | null;
  /** JSON text from which this row can be made again under another `key`, `fields` or `map`. */
  readonly raw: string;
  /** The record after `map`, as JSON text that `jsonb` accepts. Null where it equals `raw`. */
  readonly mapped: string | null;
  /** The fields of its detail page, as the JSON text of an object that `jsonb` accepts. Null until fetched. */
  readonly detail: string | null;
  /** The row says that its record is withdrawn. */
  readonly deleted: boolean;
  /** The value of the dataset's `published` field. */
  readonly publishedAt: number | null;
  /**
   * What is stored in this row's place, where a filter in `records` or a `transform` decides that. The row itself is
   * then only evidence, by its hashes, its time and the length of `raw`.
   */
  readonly kept?: readonly Row[];
}

/** The rows to store for rows that were served. */
export const keptRowsOf = (served: readonly Row[]): Row[] => served.flatMap((row) => row.kept ?? row);
