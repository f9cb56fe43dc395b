import { bisectLeft } from 'd3-array';
import { NumberList } from '../../core/number-list.js';
import { contains, type Span } from '../../core/span.js';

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

/** Gathers what the judge needs of an answer's rows, in the order in which they were served. */
export class RowDigests {
  rows = 0;
  distinct = 0;
  #bytes = 0;
  #largestRow = 0;
  /** Of the distinct rows that have a time. */
  readonly #units = new NumberList();
  readonly #keys = new NumberList();
  readonly #repeatedUnits = new NumberList();

  /** `unit` is null where the row's time is unreadable. `key` is some bits of its key's hash. */
  add(unit: number | null, key: number, bytes: number, isRepeat: boolean): void {
    this.rows++;
    this.#bytes += bytes;
    this.#largestRow = Math.max(this.#largestRow, bytes);
    if (!isRepeat) this.distinct++;
    if (unit === null) return;
    (isRepeat ? this.#repeatedUnits : this.#units).push(unit);
    if (!isRepeat) this.#keys.push(key);
  }

  digest(window: Span, day: number): Omit<AnswerDigest, keyof SourceClaims> {
    const near = { start: window.start - 7 * day, end: window.end + day };
    const all = new Float64Array(this.#units.length);
    let [inside, strays, ahead, rises, falls] = [0, 0, 0, false, false];
    for (let index = 0; index < all.length; index++) {
      const unit = this.#units.at(index);
      if (!contains(near, unit)) strays++;
      if (unit >= window.end) ahead++;
      if (!contains(window, unit)) continue;
      const step = inside === 0 ? 0 : unit - (all[inside - 1] as number);
      rises ||= step > 0;
      falls ||= step < 0;
      all[inside++] = unit;
    }
    const units = (inside === all.length ? all : all.slice(0, inside)).sort();
    return {
      rows: this.rows,
      distinct: this.distinct,
      bytes: this.#bytes,
      largestRow: this.#largestRow,
      units,
      keys: this.#keysInOrderOf(units, window),
      order: rises ? (falls ? 'mixed' : 'ascending') : falls ? 'descending' : 'flat',
      strays,
      ahead,
      doubled: this.#repeatedUnits.toArray().findLast((unit) => contains(window, unit)) ?? null,
    };
  }

  /** Gives back the memory of its rows. */
  release(): void {
    for (const list of [this.#units, this.#keys, this.#repeatedUnits]) list.clear();
  }

  /** Puts each key among those of its unit, and then sorts the keys of each unit. */
  #keysInOrderOf(units: Float64Array, window: Span): Float64Array {
    const keys = new Float64Array(units.length);
    /** At the first position of each unit, how many of its keys are placed. */
    const placed = new Int32Array(units.length);
    for (let index = 0, first = 0; index < this.#units.length; index++) {
      const unit = this.#units.at(index);
      if (!contains(window, unit)) continue;
      if (units[first] !== unit) first = bisectLeft(units, unit);
      keys[first + (placed[first] as number)++] = this.#keys.at(index);
    }
    for (let first = 0; first < keys.length; first += placed[first] as number) {
      if (placed[first] !== 1) keys.subarray(first, first + (placed[first] as number)).sort();
    }
    return keys;
  }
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
