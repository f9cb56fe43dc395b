import type { PagingHabits } from '../../core/ledger.js';

/** Adds what a window showed. Nothing is ever taken back, so the order of windows does not matter. */
export function addHabits(
  known: PagingHabits,
  { longestEmptyRun = 0, requestsPerDay: _, ...flags }: PagingHabits,
): void {
  Object.assign(known, flags);
  if (longestEmptyRun > (known.longestEmptyRun ?? 0)) known.longestEmptyRun = longestEmptyRun;
}

/** How many empty pages in a row are read before the source is taken to have no more. */
const EMPTY_PAGES = { unknown: 20, endless: 3, ending: 200 };

export function mostEmptyPages({ namesLastPage, isEndless, longestEmptyRun = 0 }: PagingHabits): number {
  return EMPTY_PAGES[namesLastPage ? 'ending' : isEndless ? 'endless' : 'unknown'] + 2 * longestEmptyRun;
}
