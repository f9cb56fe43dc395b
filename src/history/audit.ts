// Compares what a source serves for some time with the rows that are stored for it.
import type { Row } from '../core/row.js';
import { contains, type Span } from '../core/span.js';

/** A row that a stream serves, as far as the dataset knows. */
export interface AuditedRow extends Pick<Row, 'keyHash' | 'rowHash' | 'at'> {
  /** An earlier answer lacked it, and it is held. */
  readonly isMissed: boolean;
  /** The window that brought it. Only given where the source may file a row under another time than its own. */
  readonly filedIn: Span | null;
}

/** What explains a difference without anything being wrong. */
export interface Allowances {
  /** The time is provisional, so new records are expected. */
  readonly isArriving: boolean;
  /** Rows that the source drops are kept on purpose, as under a retention or `time_moves`. */
  readonly keepsAbsent: boolean;
}

export interface RowComparison {
  /** How many served rows are not stored. */
  readonly unstored: number;
  /** The stored rows that should have been served, and were not. */
  readonly absent: readonly AuditedRow[];
  /** How many new records and kept rows are allowed for. */
  readonly arriving: number;
  readonly kept: number;
}

/** `stored` has the stream's rows in the span, and those with a key of `served`. */
export function compareRows(
  span: Span,
  served: readonly Pick<Row, 'keyHash' | 'rowHash' | 'at'>[],
  stored: readonly AuditedRow[],
  { isArriving, keepsAbsent }: Allowances,
): RowComparison {
  const storedHashes = new Set(stored.map(({ rowHash }) => rowHash));
  const storedKeys = new Set(stored.map(({ keyHash }) => keyHash));
  const servedHashes = new Set(served.map(({ rowHash }) => rowHash));
  const own = served.filter(({ at }) => at === null || contains(span, at));
  const unstored = own.filter(({ rowHash }) => !storedHashes.has(rowHash));
  const arriving = isArriving ? unstored.filter(({ keyHash }) => !storedKeys.has(keyHash)).length : 0;

  // A held row between served ones is a deletion that has not been applied. Any other is kept on purpose.
  const first = own.reduce((least, { at }) => Math.min(least, at ?? Infinity), Infinity);
  const last = own.reduce((most, { at }) => Math.max(most, at ?? -Infinity), -Infinity);
  const isKept = ({ isMissed, at }: AuditedRow) =>
    keepsAbsent || (isMissed && (at === null || at < first || at > last));
  const lacked = stored.filter(({ at, rowHash }) => at !== null && contains(span, at) && !servedHashes.has(rowHash));
  const absent = lacked.filter((row) => !isKept(row));
  return { unstored: unstored.length - arriving, absent, arriving, kept: lacked.length - absent.length };
}
