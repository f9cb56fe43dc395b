// Equal rows on one page are copies, and make one record. A row that comes again on another page, or in another answer,
// is the same row served again.
import type { Row } from '../core/row.js';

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

/** The distinct rows of one answer. */
export interface DistinctRows {
  /** The rows to store, by row hash. */
  readonly rows: Map<string, Row>;
  /** For those that came more than once. */
  readonly copies: ReadonlyMap<string, CopyCount>;
  /** How many rows were served at each time. Null where all are stored as they were served. */
  readonly servedTimes: readonly (readonly [at: number | null, rows: number])[] | null;
  /** How many served rows equalled an earlier one. */
  readonly duplicates: number;
}

/** Gathers the rows of an answer's pages, each once. */
export class RowGatherer {
  readonly #served = new Map<string, Row>();
  readonly #copies = new Map<string, CopyCount>();
  readonly #onPage = new Map<string, number>();
  #appended = 0;
  #isSelected = false;

  addPage(page: readonly Row[], continues = false): void {
    this.#appended += page.length;
    if (!continues) this.#onPage.clear();
    for (const row of page) {
      const equal = this.#served.get(row.rowHash);
      const onPage = (this.#onPage.get(row.rowHash) ?? 0) + 1;
      this.#onPage.set(row.rowHash, onPage);
      if (equal) {
        const { least, most } = this.#copies.get(row.rowHash) ?? ONCE;
        this.#copies.set(row.rowHash, { least: Math.max(least, onPage), most: most + 1 });
      }
      if (!equal || (equal.detail === null && row.detail !== null)) this.#served.set(row.rowHash, row);
      if (row.kept) this.#isSelected = true;
    }
  }

  /** The counts, where all equal rows are known to be copies. */
  withSplitCopies(): Pick<DistinctRows, 'copies' | 'servedTimes'> {
    for (const [hash, { most }] of this.#copies) this.#copies.set(hash, { least: most, most });
    const { copies, servedTimes } = this.distinct();
    return { copies, servedTimes };
  }

  distinct(): DistinctRows {
    const duplicates = this.#appended - this.#served.size;
    if (!this.#isSelected) return { rows: this.#served, copies: this.#copies, servedTimes: null, duplicates };
    const rows = new Map<string, Row>();
    const copies = new Map<string, CopyCount>();
    const times = new Map<number | null, number>();
    for (const served of this.#served.values()) {
      const { least, most } = this.#copies.get(served.rowHash) ?? ONCE;
      times.set(served.at, (times.get(served.at) ?? 0) + least);
      for (const row of served.kept ?? [served]) {
        const before = rows.has(row.rowHash) ? (copies.get(row.rowHash) ?? ONCE) : { least: 0, most: 0 };
        if (before.most === 0) rows.set(row.rowHash, row);
        if (before.most + most > 1) copies.set(row.rowHash, { least: before.least + least, most: before.most + most });
      }
    }
    return { rows, copies, servedTimes: [...times], duplicates };
  }
}
