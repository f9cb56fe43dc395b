import type { Row } from '../core/row.js';

/** 52 bits of the row's hash. */
export const fingerprintOf = ({ rowHash }: Pick<Row, 'rowHash'>): number => Number.parseInt(rowHash.slice(0, 13), 16);

/** Counts distinct fingerprints. A `Set` takes several times the memory, and holds 16 million at most. */
export class RowSet {
  #items = new Float64Array(32);
  #length = 0;

  add(fingerprint: number): void {
    if (this.#length === this.#items.length && this.count() > this.#items.length / 2) {
      const larger = new Float64Array(2 * this.#items.length);
      larger.set(this.#items);
      this.#items = larger;
    }
    this.#items[this.#length++] = fingerprint;
  }

  /** Drops the copies as it counts. */
  count(): number {
    const sorted = this.#items.subarray(0, this.#length).sort();
    this.#length = 0;
    for (const item of sorted) if (item !== sorted[this.#length - 1]) sorted[this.#length++] = item;
    return this.#length;
  }
}
