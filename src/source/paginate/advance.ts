import type { Pagination } from '../../config/dataset.js';
import { Failure } from '../../core/failure.js';
import type { PagingHabits } from '../../core/ledger.js';
import { isRound } from '../../coverage/judge/answer.js';
import { cursor } from './cursor.js';
import { mostEmptyPages } from './habits.js';
import { nextLink } from './next-link.js';
import { offset } from './offset.js';
import { pageNumber } from './page-number.js';
import { isSamePosition, type PageFacts, type Pattern, type Position, type Trail } from './pattern.js';
import { scroll } from './scroll.js';

export const PATTERNS: Record<Pagination['type'], Pattern> = {
  page: pageNumber,
  offset,
  cursor,
  next_link: nextLink,
  scroll,
};

export interface PagingEnd {
  /**
   * `natural`: the source said so, or has one page. `doubtful`: a 400 or 404, a redirect to the first page or a repeated
   * page, any of which can be a depth limit. `chosen`: `enough`, or `max_pages` as the stop condition. `limit`: paging
   * stopped before the end, at `max_pages` or in a loop.
   */
  readonly kind: 'natural' | 'doubtful' | 'chosen' | 'limit' | 'failure';
  readonly reason: string;
}

/** How far a walk has come, with its latest page. */
export interface Progress extends Trail {
  readonly pages: number;
  readonly maxPages: number;
  readonly distinctRows: number;
  /** Null unless it is evidence. */
  readonly total: number | null;
  /** How many of the latest pages in a row had no row. */
  readonly emptyPages: number;
  /** The source's total, exact or not. */
  readonly statedTotal: number | null;
  /** A short page was followed by one that had some of its rows again, as where offsets count hidden rows. */
  readonly hidesRows: boolean;
  readonly habits: Readonly<PagingHabits>;
  /** The caller has what it came for. */
  readonly enough: boolean;
}

export type Advance = { readonly to: Position } | { readonly end: PagingEnd; readonly shows?: PagingHabits };

/** A smaller page size or a shifting list gives a few pages of known rows. This many are a loop. */
const MOST_STALE_PAGES = 20;

const end = (kind: PagingEnd['kind'], reason: string): Advance => ({ end: { kind, reason } });

/** An end that the source did not announce. After a page that promised more, it is known to be none. */
export const unannouncedEnd = (reason: string, before: PageFacts | undefined): PagingEnd =>
  before?.hasNext ? { kind: 'limit', reason: `${reason}, though has_next was true` } : { kind: 'doubtful', reason };

/** Whether there is a sign of more beyond an empty page. */
function leadsOn(pagination: Pagination, at: Position, page: PageFacts, progress: Progress): boolean {
  const { total, statedTotal, distinctRows, hidesRows, habits } = progress;
  if (distinctRows === total && !isRound(total) && !habits.exceedsTotal) return false;
  const pattern = PATTERNS[pagination.type];
  const to = pattern.next(pagination, at, page, progress);
  if (!to || isSamePosition(to, at) || to.link === page.url) return false;
  if (pagination.type !== 'offset') return pattern.follows !== null;
  return hidesRows || (to.n ?? 0) - pagination.start < (statedTotal ?? 0);
}

/** Null while empty pages are still to be followed. */
function endOfEmptyPages({ emptyPages, habits }: Progress): Advance | null {
  if (emptyPages < mostEmptyPages(habits)) return null;
  const reason = `${emptyPages} pages in a row have no records`;
  if (habits.namesLastPage) return end('limit', `${reason}, and the last page has not come`);
  return { end: { kind: 'natural', reason }, shows: { isEndless: true } };
}

function announcedEnd(pagination: Pagination, at: Position, page: PageFacts, progress: Progress): Advance | null {
  const { pages, total, distinctRows } = progress;
  if (page.hasLastPageText) return end('natural', `page ${pages} has the last_page_text`);
  if (page.hasNext === false) return end('natural', `has_next is false on page ${pages}`);
  if (page.hasNext) return null;
  if (page.size === 0) {
    if (leadsOn(pagination, at, page, progress)) return endOfEmptyPages(progress);
    const endsOtherwise = pagination.stop_condition === 'last_page_text' && pages > 1;
    return end(endsOtherwise ? 'doubtful' : 'natural', `page ${pages} has no records`);
  }
  const linksOn = pagination.type === 'next_link' && page.next !== undefined;
  const isAll = distinctRows === total && !isRound(total) && !linksOn && !progress.habits.exceedsTotal;
  return isAll ? end('natural', `all ${total} rows of the total are here`) : null;
}

/** Where to go after a page, or why not. Throws a `Failure` where the page promises more and gives no way to it. */
export function advance(pagination: Pagination, at: Position, page: PageFacts, progress: Progress): Advance {
  const announced = announcedEnd(pagination, at, page, progress);
  if (announced) return announced;
  const { pages, maxPages } = progress;
  const pattern = PATTERNS[pagination.type];
  const to = pattern.next(pagination, at, page, progress);
  if (!to) {
    const reason = `page ${pages} gives no next ${pattern.follows}`;
    if (page.hasNext) throw new Failure('failed', `${reason}, though has_next is true. Check \`pagination.next\``);
    return end('natural', reason);
  }
  if (progress.enough) return end('chosen', `page ${pages} reaches far enough`);
  // The search for rows beyond empty pages has its own bound.
  const isSearching = page.size === 0 && !page.hasNext && pagination.stop_condition !== 'max_pages';
  if (pages >= maxPages && !isSearching) {
    return pagination.stop_condition === 'max_pages'
      ? end('chosen', `max_pages (${maxPages}) is the stop condition`)
      : end('limit', `max_pages (${maxPages}) was reached before the last page`);
  }
  if (page.size === 0 && isSamePosition(to, at) && progress.stalePages > 2) {
    return end('limit', `page ${pages} is empty and leads back to itself`);
  }
  if (page.size > 0 && progress.stalePages >= MOST_STALE_PAGES) {
    return end('limit', `${MOST_STALE_PAGES} pages in a row brought no new record`);
  }
  return { to };
}
