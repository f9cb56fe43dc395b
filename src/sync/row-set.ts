import { movedTo, newNumbers } from '../core/large-arrays.js';
import { distinctSorted } from '../core/number-list.js';

/** Until there are this many, dropping the copies would save little memory. */
const FEWEST_TO_SORT = 2 ** 19;

/** Counts distinct fingerprints. A `Set` takes several times the memory, and holds 16 million at most. */
export class RowSet {
  #items = new Float64Array(32);
  #length = 0;

  add(fingerprint: number): void {
    const room = this.#items.length;
    if (this.#length === room && (room < FEWEST_TO_SORT || this.count() > room / 2))
      this.#items = movedTo(newNumbers(2 * room), this.#items);
    this.#items[this.#length++] = fingerprint;
  }

  /** Drops the copies as it counts. */
  count(): number {
    this.#length = distinctSorted(this.#items.subarray(0, this.#length)).length;
    return this.#length;
  }
}
