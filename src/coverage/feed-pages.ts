import { contains, type Span } from '../core/span.js';

/** A skip lands this many rows above a gap, so that the page shows covered time although it may have a promoted row. */
export const SKIP_MARGIN = 3;

/** What decides which pages of a feed are read. */
export interface FeedPagesPlan {
  /** The time that is wanted, ascending and never empty. On a first update it has no start, and any time will do. */
  readonly wanted: readonly Span[];
  /** The gaps that reading further may close, ascending. */
  readonly sought: readonly Span[];
  /** The source's `max_pages`. */
  readonly maxPages: number;
  /** The reading may go as deep as the feed does, whatever its `max_pages`. */
  readonly isDeep: boolean;
  /** A deep reading too may skip covered time, or a budget would never get past it. */
  readonly isBudgeted?: boolean;
  /** Records may show late, so the reading goes on into covered time while pages bring new ones. */
  readonly followsLateness: boolean;
  /** The times of the newest stored rows. */
  readonly storedTimes: readonly number[];
}

/** Counts the pages of one reading of a feed, and decides where it stops and what it skips. */
export class FeedPages {
  /** How many stored rows of each time the pages have yet to show. A row beyond that number is new. */
  readonly #unseen = new Map<number, number>();
  readonly #newTimes: number[] = [];
  #read = 0;
  #counted = 0;
  /** How many rows lie above the next page, by the latest skip and the pages since. */
  #depth = 0;
  #latest: 'empty' | 'known' | 'new' = 'empty';

  constructor(private readonly plan: FeedPagesPlan) {
    for (const time of plan.storedTimes) this.#unseen.set(time, (this.#unseen.get(time) ?? 0) + 1);
  }

  /** `times` are those of the rows to store, of `size` served. `frontier` is the instant from which the feed has been read, this page included. */
  add(times: readonly number[], size: number, frontier: number): void {
    const before = this.#newTimes.length;
    for (const time of times) {
      const unseen = this.#unseen.get(time) ?? 0;
      if (unseen > 0) this.#unseen.set(time, unseen - 1);
      else this.#newTimes.push(time);
    }
    this.#latest = size === 0 ? 'empty' : this.#newTimes.length > before ? 'new' : 'known';
    this.#read++;
    this.#depth += size;
    // Pages of known rows on the way to a gap are not counted, or no update would ever get there.
    const isOnTheWay = this.#latest === 'known' && this.plan.sought.some(({ start }) => start < frontier);
    const isTopPage = this.#read === 1 && this.plan.maxPages > 1;
    if (isTopPage || !isOnTheWay) this.#counted++;
  }

  /** `hasReached` says that the pages have shown all the wanted time. */
  isDone(hasReached: boolean): boolean {
    const { maxPages, isDeep, followsLateness } = this.plan;
    const isSpent = this.#counted >= maxPages;
    if (hasReached) return isSpent || !followsLateness || this.#latest !== 'new';
    return isSpent && !isDeep && this.#latest !== 'empty';
  }

  /** The row to go on from, where only covered time lies between the frontier and the next gap. */
  skipTo(frontier: number): { row: number; from: number } | null {
    const { wanted, sought, storedTimes, followsLateness, isDeep, isBudgeted } = this.plan;
    if ((isDeep && !isBudgeted) || (followsLateness && this.#latest === 'new')) return null;
    const next = wanted.findLast(({ start }) => start < frontier);
    if (!next || next.end >= frontier || !sought.some(({ start }) => contains(next, start))) return null;
    const above = [...storedTimes, ...this.#newTimes].filter((time) => time >= next.end).length;
    const row = Math.max(0, above - SKIP_MARGIN);
    this.#depth = Math.max(this.#depth, row);
    return { row, from: next.end };
  }

  /** The rows that were read or skipped, as far as stored and new rows bear that number out. */
  get rowsPassed(): number {
    return Math.min(this.#depth, this.plan.storedTimes.length + this.#newTimes.length);
  }
}
