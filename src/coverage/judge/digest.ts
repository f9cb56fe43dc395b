import { bisectLeft } from 'd3-array';
import { contains, type Span } from '../../core/span.js';

/** What the judge needs of a row. */
export interface RowDigest {
  /** The grid unit of the row's time. Null where that is unreadable. */
  readonly unit: number | null;
  /** Some bits of its key's hash. */
  readonly key: number;
  /** Equal for rows that are one record. */
  readonly identity: string | number;
  readonly bytes: number;
}

/** What a source says of its own answer. */
export interface SourceClaims {
  readonly total: number | null;
  /** Why the answer is known to be short. */
  readonly cut: string | null;
  /** How many rows came again on a later page. */
  readonly repeats: number;
  /** How many rows were exact copies of another on the same page. A total may count them. */
  readonly copies: number;
}

/** What the judge keeps of an answer. It takes 16 bytes a row, so that a long run can keep many. */
export interface AnswerDigest extends SourceClaims {
  /** The number of rows as they were served, which is what a cap acts on. */
  readonly rows: number;
  readonly distinct: number;
  readonly bytes: number;
  readonly largestRow: number;
  /** The unit and the key of each distinct row inside the window, sorted by unit and then by key. */
  readonly units: Float64Array;
  readonly keys: Float64Array;
  readonly order: 'ascending' | 'descending' | 'flat' | 'mixed';
  /** How many rows are dated further outside the window than a time zone or a holiday explains. */
  readonly strays: number;
  /** How many rows are dated after the window, which no holiday explains. */
  readonly ahead: number;
  /** The unit of the last row in the window that came twice. */
  readonly doubled: number | null;
  /** For an empty answer: the units of the nearest rows that earlier runs stored, in its window and on both sides, ascending. */
  readonly storedNearby?: readonly number[];
}

export function digestOf(
  rows: readonly RowDigest[],
  window: Span,
  day: number,
): Omit<AnswerDigest, keyof SourceClaims> {
  const near = { start: window.start - 7 * day, end: window.end + day };
  const seen = new Set<string | number>();
  const inside: (RowDigest & { unit: number })[] = [];
  let [bytes, largestRow, strays, ahead, rises, falls] = [0, 0, 0, 0, false, false];
  let doubled: number | null = null;
  for (const row of rows) {
    bytes += row.bytes;
    largestRow = Math.max(largestRow, row.bytes);
    const isRepeat = seen.size === seen.add(row.identity).size;
    if (row.unit === null) continue;
    if (isRepeat && contains(window, row.unit)) doubled = row.unit;
    if (isRepeat) continue;
    if (!contains(near, row.unit)) strays++;
    if (row.unit >= window.end) ahead++;
    if (!contains(window, row.unit)) continue;
    const step = row.unit - (inside.at(-1)?.unit ?? row.unit);
    rises ||= step > 0;
    falls ||= step < 0;
    inside.push(row as RowDigest & { unit: number });
  }
  inside.sort((a, b) => a.unit - b.unit || a.key - b.key);
  const units = new Float64Array(inside.length);
  const keys = new Float64Array(inside.length);
  inside.forEach((row, index) => {
    units[index] = row.unit;
    keys[index] = row.key;
  });
  const order = rises ? (falls ? 'mixed' : 'ascending') : falls ? 'descending' : 'flat';
  return { rows: rows.length, distinct: seen.size, bytes, largestRow, units, keys, order, strays, ahead, doubled };
}

export const rowsIn = ({ units }: Pick<AnswerDigest, 'units'>, span: Span): number =>
  Math.max(0, bisectLeft(units, span.end) - bisectLeft(units, span.start));

export interface DigestDifference {
  /** The unit of each row that only the one or the other holds. */
  readonly onlyFirst: number[];
  readonly onlySecond: number[];
  /** The positions, in the second answer, of the rows that both hold. */
  readonly shared: number[];
}

export function compareDigests(first: AnswerDigest, second: AnswerDigest, span: Span): DigestDifference {
  const difference: DigestDifference = { onlyFirst: [], onlySecond: [], shared: [] };
  let [i, j] = [bisectLeft(first.units, span.start), bisectLeft(second.units, span.start)];
  const [firstEnd, secondEnd] = [bisectLeft(first.units, span.end), bisectLeft(second.units, span.end)];
  while (i < firstEnd || j < secondEnd) {
    const a = i < firstEnd ? (first.units[i] as number) : Infinity;
    const b = j < secondEnd ? (second.units[j] as number) : Infinity;
    const order = a - b || (first.keys[i] as number) - (second.keys[j] as number);
    if (order < 0) difference.onlyFirst.push(a);
    else if (order > 0) difference.onlySecond.push(b);
    else difference.shared.push(j);
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
  return difference;
}

/** What the ledger keeps of an answer's size. `unitLength` turns its reach into milliseconds. */
export function sizeOf(
  { bytes, units }: AnswerDigest,
  window: Span,
  unitLength: number,
): { bytes: number; reach: number } {
  const [first, last] = [units[0], units.at(-1)];
  const reach = first === undefined || last === undefined ? 0 : Math.min(last - window.start + 1, window.end - first);
  return { bytes, reach: reach * unitLength };
}
