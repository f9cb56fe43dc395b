import { HashIndex, type JoinedHashes } from '../core/hash-index.js';
import type { Row } from '../core/row.js';

/** Rows that differ in their row hash. Most answers are never asked for a single row, so the map is made on demand. */
export class RowsByHash<Kept extends Row = Row> {
  #byHash: Map<string, Kept> | undefined;

  constructor(readonly all: readonly Kept[]) {}

  get size(): number {
    return this.all.length;
  }

  get(hash: string): Kept | undefined {
    this.#byHash ??= new Map(this.all.map((row) => [row.rowHash, row]));
    return this.#byHash.get(hash);
  }

  has(hash: string): boolean {
    return this.get(hash) !== undefined;
  }

  /** Where in `all` the row of each hash is, or -1. */
  placesOf(hashes: JoinedHashes): Int32Array {
    const index = new HashIndex();
    if (hashes.length > 0) index.add(this.all);
    const places = index.numbersOf(hashes);
    index.clear();
    return places;
  }
}
