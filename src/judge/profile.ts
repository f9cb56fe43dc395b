import { contains, type Span } from '../model/span.js';

/** What the judge needs of a row. */
export interface Sighting {
  /** Null where its time is unreadable. */
  readonly unit: number | null;
  /** Some bits of its key's hash. */
  readonly key: number;
  /** Equal for rows that are one record. */
  readonly identity: string | number;
  readonly bytes: number;
}

/** What a source says of its own answer. */
export interface Claims {
  readonly total: number | null;
  /** Why the answer is known to be short. */
  readonly cut: string | null;
  /** Rows that came on two pages. */
  readonly repeats: number;
  /** Exact copies within a page, which a total may count. */
  readonly copies: number;
}

/** The outline of an answer: 16 bytes a row, so that a long run can keep many. */
export interface Profile extends Claims {
  /** As served: what a cap acts on. */
  readonly rows: number;
  readonly distinct: number;
  readonly bytes: number;
  readonly largestRow: number;
  /** Of the distinct rows inside the window, sorted by unit and then key. */
  readonly units: Float64Array;
  readonly keys: Float64Array;
  readonly order: 'ascending' | 'descending' | 'flat' | 'mixed';
  /** Rows dated further outside the window than a zone's offset or a holiday explains. */
  readonly strays: number;
  /** Rows dated after the window, which no holiday explains. */
  readonly ahead: number;
  /** The unit of the last row in the window that came twice. */
  readonly doubled: number | null;
}

export function profileOf(rows: readonly Sighting[], window: Span, day: number): Omit<Profile, keyof Claims> {
  const near = { start: window.start - 7 * day, end: window.end + day };
  const seen = new Set<string | number>();
  const inside: (Sighting & { unit: number })[] = [];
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
    inside.push(row as Sighting & { unit: number });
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

/** How many of the sorted units lie before `unit`. */
export function rankOf(units: Float64Array, unit: number): number {
  let [low, high] = [0, units.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((units[middle] as number) < unit) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const rowsIn = ({ units }: Profile, span: Span): number =>
  Math.max(0, rankOf(units, span.end) - rankOf(units, span.start));

export interface Difference {
  /** The unit of each row that only the one or the other holds. */
  readonly onlyFirst: number[];
  readonly onlySecond: number[];
  /** Where in the second are the rows that both hold. */
  readonly shared: number[];
}

export function compareProfiles(first: Profile, second: Profile, span: Span): Difference {
  const difference: Difference = { onlyFirst: [], onlySecond: [], shared: [] };
  let [i, j] = [rankOf(first.units, span.start), rankOf(second.units, span.start)];
  const [firstEnd, secondEnd] = [rankOf(first.units, span.end), rankOf(second.units, span.end)];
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
