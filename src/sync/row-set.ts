import { movedTo, newNumbers } from '../core/large-arrays.js';
import { distinctSorted } from '../core/number-list.js';

/** Counts distinct fingerprints. A `Set` takes several times the memory, and holds 16 million at most. */
export class RowSet {
  #items = new Float64Array(32);
  #length = 0;

  add(fingerprint: number): void {
    if (this.#length === this.#items.length && this.count() > this.#items.length / 2)
      this.#items = movedTo(newNumbers(2 * this.#items.length), this.#items);
    this.#items[this.#length++] = fingerprint;
  }

  /** Drops the copies as it counts. */
  count(): number {
    this.#length = distinctSorted(this.#items.subarray(0, this.#length)).length;
    return this.#length;
  }
}
