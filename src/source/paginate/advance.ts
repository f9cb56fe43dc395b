import type { Pagination } from '../../config/dataset.js';
import { Failure } from '../../core/failure.js';
import type { PagingHabits } from '../../core/ledger.js';
import { isRound } from '../../coverage/judge/answer.js';
import type { PagingEnd } from '../source.js';
import { mostEmptyPages } from './habits.js';
import { isSamePosition, type PageFacts, type PagingProgress, type Position } from './pattern.js';
import { patternOf } from './patterns.js';

export type Advance = { readonly to: Position } | { readonly end: PagingEnd; readonly shows?: PagingHabits };

/** A smaller page size or a shifting list gives a few pages of known rows. This many are a loop. */
const MOST_STALE_PAGES = 20;

const end = (kind: PagingEnd['kind'], reason: string): Advance => ({ end: { kind, reason } });

/** An end that the source did not announce. If the page before promised more, the answer is known to be short. */
export const unannouncedEnd = (
  reason: string,
  before: PageFacts | undefined,
  sign: NonNullable<PagingEnd['sign']>,
): PagingEnd =>
  before?.hasNext
    ? { kind: 'limit', reason: `${reason}, though has_next was true` }
    : { kind: 'doubtful', reason, sign };

/** Whether there is a sign of more beyond an empty page. */
function leadsOn(pagination: Pagination, at: Position, page: PageFacts, progress: PagingProgress): boolean {
  const { total, distinctRows, habits } = progress;
  if (distinctRows === total && !isRound(total) && !habits.exceedsTotal) return false;
  const pattern = patternOf(pagination);
  const to = pattern.next(pagination, at, page, progress);
  if (!to || isSamePosition(to, at) || to.link === page.url) return false;
  return pattern.leadsPastEmptyPage?.(pagination, to, progress) ?? pattern.follows !== null;
}

/** Null while empty pages are still to be followed. */
function endOfEmptyPages({ emptyPages, habits }: PagingProgress): Advance | null {
  if (emptyPages < mostEmptyPages(habits)) return null;
  const reason = `${emptyPages} pages in a row have no records`;
  if (habits.namesLastPage) return end('limit', `${reason}, and the last page has not come`);
  return { end: { kind: 'natural', reason, sign: 'empty_page' }, shows: { isEndless: true } };
}

function announcedEnd(pagination: Pagination, at: Position, page: PageFacts, progress: PagingProgress): Advance | null {
  const { pages, total, distinctRows } = progress;
  if (page.hasLastPageText) return end('natural', `page ${pages} has the last_page_text`);
  if (page.hasNext === false) return end('natural', `has_next is false on page ${pages}`);
  if (page.hasNext) return null;
  if (page.size === 0) {
    if (leadsOn(pagination, at, page, progress)) return endOfEmptyPages(progress);
    const endsOtherwise = pagination.stop_condition === 'last_page_text' && pages > 1;
    return {
      end: { kind: endsOtherwise ? 'doubtful' : 'natural', reason: `page ${pages} has no records`, sign: 'empty_page' },
    };
  }
  const linksOn = patternOf(pagination).follows === 'link' && page.next !== undefined;
  const isAll = distinctRows === total && !isRound(total) && !linksOn && !progress.habits.exceedsTotal;
  return isAll ? end('natural', `all ${total} rows of the total are here`) : null;
}

/**
 * The position of the next page, or why there is none. Throws a `Failure` if the page promises more and gives no way to
 * it.
 */
export function advance(pagination: Pagination, at: Position, page: PageFacts, progress: PagingProgress): Advance {
  const announced = announcedEnd(pagination, at, page, progress);
  if (announced) return announced;
  const { pages, maxPages } = progress;
  const pattern = patternOf(pagination);
  const to = pattern.next(pagination, at, page, progress);
  if (!to) {
    const reason = `page ${pages} gives no next ${pattern.follows}`;
    if (page.hasNext) throw new Failure('failed', `${reason}, though has_next is true. Check \`pagination.next\``);
    return end('natural', reason);
  }
  if (progress.hasEnough) return end('chosen', `page ${pages} reaches far enough`);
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
