// Equal rows on one page are copies, and make one record. A row that comes again on another page, or in another answer,
// is the same row served again.

import type { HashIndex } from '../core/hash-index.js';
import { NumberList } from '../core/number-list.js';
import type { Row } from '../core/row.js';
import { RowsByHash } from './rows-by-hash.js';

/** How many copies of a row an answer shows. The two differ where the row came on several pages. */
export interface CopyCount {
  /** The most that one page had. */
  readonly least: number;
  /** As many as all pages had together. */
  readonly most: number;
}

export const ONCE: CopyCount = { least: 1, most: 1 };

/** The count to store. Only an answer that may hold all copies of the row lowers it. */
export const copiesAfter = (stored: number, { least, most }: CopyCount, mayHoldAll: boolean): number =>
  Math.max(least, mayHoldAll ? Math.min(stored, most) : stored);

/** The distinct rows of one answer, including any that lie outside its window. */
export interface DistinctRows extends KeptRows {
  /** How many rows were served at each time. Null where all are stored as they were served. */
  readonly servedTimes: readonly (readonly [at: number | null, rows: number])[] | null;
  /** How many served rows equalled an earlier one. */
  readonly duplicates: number;
}

/** Of a row that came again. `onPage` counts it on the latest page that had it. */
interface Repeats {
  least: number;
  most: number;
  page: number;
  onPage: number;
}

/** Counts how often each row of an answer was served. Rows are known by their numbers in `hashes`, and none is kept. */
export class CopyCounter {
  distinct = 0;
  /** How many served rows equalled an earlier one. */
  duplicates = 0;
  /** Equal rows count as copies although they came on different pages. */
  hasSplitCopies = false;
  readonly #repeats = new Map<number, Repeats>();
  /** The time of each distinct row, or NaN. */
  readonly #times = new NumberList();
  #isSelected = false;
  #page = 0;
  #distinctBeforePage = 0;

  constructor(private readonly hashes: HashIndex) {}

  /** Gives the rows that had not come before. */
  addPage(rows: readonly Row[], continues = false): Row[] {
    if (!continues) {
      this.#page++;
      this.#distinctBeforePage = this.distinct;
    }
    const numbers = this.hashes.add(rows);
    return rows.filter((row, index) => {
      const number = numbers[index] as number;
      if (number < this.distinct) return this.#repeat(number);
      this.distinct++;
      this.#times.push(row.at ?? Number.NaN);
      if (row.kept) this.#isSelected = true;
      return true;
    });
  }

  #repeat(number: number): false {
    this.duplicates++;
    const firstPage = number >= this.#distinctBeforePage ? this.#page : 0;
    const repeats = this.#repeats.get(number) ?? { least: 1, most: 1, page: firstPage, onPage: 1 };
    repeats.onPage = repeats.page === this.#page ? repeats.onPage + 1 : 1;
    repeats.page = this.#page;
    repeats.least = Math.max(repeats.least, repeats.onPage);
    repeats.most++;
    this.#repeats.set(number, repeats);
    return false;
  }

  countOf(number: number): CopyCount {
    const repeats = this.#repeats.get(number);
    return repeats ? { least: this.hasSplitCopies ? repeats.most : repeats.least, most: repeats.most } : ONCE;
  }

  /** What to store for the first of the distinct rows, which `served` has in their order. */
  keptOf(served: readonly Row[]): KeptRows {
    if (this.#isSelected)
      return mergeEqualRows(
        served.flatMap((row, number) => (row.kept ?? [row]).map((kept) => [kept, this.countOf(number)] as const)),
      );
    const repeated = [...this.#repeats.keys()].filter((number) => number < served.length);
    const copies = new Map(repeated.map((number) => [(served[number] as Row).rowHash, this.countOf(number)]));
    return { rows: new RowsByHash(served), copies };
  }

  /** To be asked once, after the last page. */
  takeServedTimes(): DistinctRows['servedTimes'] {
    const times = this.#isSelected ? this.#countByTime() : null;
    this.#times.clear();
    return times;
  }

  #countByTime(): DistinctRows['servedTimes'] {
    const times = new Map<number, number>();
    for (let number = 0; number < this.#times.length; number++) {
      const at = this.#times.at(number);
      times.set(at, (times.get(at) ?? 0) + this.countOf(number).least);
    }
    return Array.from(times, ([at, rows]) => [Number.isNaN(at) ? null : at, rows]);
  }
}

/** The rows to store, each once, and the counts of those that came more than once. */
export interface KeptRows<Kept extends Row = Row> {
  readonly rows: RowsByHash<Kept>;
  readonly copies: ReadonlyMap<string, CopyCount>;
}

/** Served rows that differ may be stored as equal rows, and their counts add up. */
export function mergeEqualRows<Kept extends Row>(counted: readonly (readonly [Kept, CopyCount])[]): KeptRows<Kept> {
  const rows = new Map<string, Kept>();
  const copies = new Map<string, CopyCount>();
  for (const [row, count] of counted) {
    const { rowHash } = row;
    if (rows.has(rowHash)) {
      const { least, most } = copies.get(rowHash) ?? ONCE;
      copies.set(rowHash, { least: least + count.least, most: most + count.most });
      continue;
    }
    rows.set(rowHash, row);
    if (count.most > 1) copies.set(rowHash, count);
  }
  return { rows: new RowsByHash([...rows.values()]), copies };
}
