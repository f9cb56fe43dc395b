import { SKIP_MARGIN } from '../coverage/feed-pages.js';
import type { Position } from './paginate/pattern.js';
import { patternOf } from './paginate/patterns.js';
import type { PageAtPosition, PagingRun } from './paging-run.js';

/** After this many pages that lie too deep, the feed is read page by page. */
const MOST_TRIES = 4;

/** Skips the covered time between a feed's top and a gap, where its pages are counted and so can be named. */
export class SkippingPages {
  #triedFrom: number | undefined;

  constructor(
    private readonly run: PagingRun,
    private readonly fetchAt: (position: Position) => Promise<PageAtPosition>,
  ) {}

  /** A page beyond `next` that starts in covered time, or null where there is nothing to skip. */
  async fetch(next: Position): Promise<PageAtPosition | null> {
    const { endpoint, request, state } = this.run;
    const { pagination } = endpoint.source;
    const skip = request.skipTo?.();
    if (!skip || !pagination || skip.from === this.#triedFrom) return null;
    this.#triedFrom = skip.from;
    const size = Math.max(1, state.progress().largestPage);
    // Rows that were deleted since they were stored put the gap higher up than it is reckoned to be.
    for (let row = skip.row, tries = 0; tries < MOST_TRIES; tries++) {
      const position = patternOf(pagination).positionOf?.(pagination, row, size);
      if (!position || (position.n ?? 0) <= (next.n ?? 0)) return null;
      const fetched = await this.fetchAt(position);
      const covered = fetched.served.filter(({ at }) => at !== null && at >= skip.from);
      if (covered.length >= SKIP_MARGIN) return fetched;
      row = (Math.ceil(row / size) - 2 ** tries) * size;
    }
    return null;
  }
}
