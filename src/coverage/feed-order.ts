import type { Row } from '../core/row.js';
import { LEAST_CAP } from './judge/answer.js';

/** Promoted and bumped records stand out of line, but not this many. */
const LEAST_IN_LINE = 0.6;

/** Tells whether a feed really is newest first. If it is not, no page shows how far back it has been read. */
export class FeedOrder {
  readonly #seen = new Set<string>();
  /** At each index, the latest time on which a falling line of that many records, plus one, can end. */
  readonly #lineEnds: number[] = [];

  get holds(): boolean {
    return this.#seen.size < LEAST_CAP || this.#lineEnds.length >= LEAST_IN_LINE * this.#seen.size;
  }

  add(page: readonly Pick<Row, 'at' | 'rowHash'>[]): void {
    for (const { at, rowHash } of page) {
      if (at === null || this.#seen.has(rowHash)) continue;
      this.#seen.add(rowHash);
      this.#lineEnds[this.#lineEnds.findLastIndex((end) => end >= at) + 1] = at;
    }
  }
}
