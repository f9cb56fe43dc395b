import type { Pagination } from '../config/dataset.js';
import { Failure } from '../core/failure.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Ask, Target } from './collected.js';
import { fetchRows } from './fetch-page.js';
import type { Harvest } from './harvest.js';
import type { HttpRequest } from './http/client.js';
import type { PageRetries } from './page-retries.js';
import { advance, PATTERNS, type PagingEnd, unannouncedEnd } from './paginate/advance.js';
import { addHabits } from './paginate/habits.js';
import { hasGrown } from './paginate/page-size.js';
import { isSamePosition, type PageFacts, type Position } from './paginate/pattern.js';
import type { ReadPage } from './read-page.js';
import { pageRequest } from './request.js';

/** The window must start again from its first page. */
export interface WalkRestart {
  readonly kind: 'restart';
  readonly reason: string;
  /** A request failed, and `PageRetries` has counted it. */
  readonly isRetry?: boolean;
}

export interface Walk {
  readonly target: Target;
  readonly ask: Ask;
  readonly harvest: Harvest;
  /** How many walks of this window came before, apart from those that a failed request ended. */
  readonly restarts: number;
  readonly retries: PageRetries;
}

const MOST_RESTARTS = 2;

export async function readOnlyPage({ target, ask, harvest }: Walk): Promise<PagingEnd> {
  const request = pageRequest(target, ask, {});
  const [, rows] = await fetchRows(target, request, harvest);
  harvest.list(request.url, rows.length);
  harvest.keep(rows);
  ask.enough?.(rows);
  return { kind: 'natural', reason: 'the source has one page' };
}

function givesNewPosition(pagination: Pagination, at: Position, page: ReadPage): boolean {
  const to = PATTERNS[pagination.type].next(pagination, at, { ...page, size: 0 }, { stalePages: 0, largestPage: 0 });
  return to !== null && !isSamePosition(to, at);
}

/** What a page's cursor or link shows of its source. */
function cursorHabits(
  { next, hasNext, hasLastPageText, entries }: ReadPage,
  isFirst: boolean,
  movesOn: () => boolean,
): PagingHabits {
  // Endless cursors may be left out of a window that has no rows at all.
  if (next === undefined) return isFirst ? {} : { namesLastPage: true };
  if (isFirst || hasNext === false || hasLastPageText || entries.length === 0) return {};
  return movesOn() ? { changesCursor: true } : { keepsPosition: true };
}

/**
 * Fetches the page that a cursor or link leads to. A server that keeps the position may have moved on although the request
 * failed, so sending it again would skip a page. Until a cursor has been seen to change, the answer to a second sending is
 * believed only if it shows such a change.
 */
async function fetchOnward(
  { target, harvest, retries }: Walk,
  request: HttpRequest,
  number: number,
  movesOn: (page: ReadPage) => boolean,
): Promise<[ReadPage, Row[]] | WalkRestart> {
  const { habits } = harvest;
  if (habits.changesCursor && !habits.keepsPosition) return fetchRows(target, request, harvest);
  try {
    return await fetchRows(target, { ...request, sendOnce: true }, harvest);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    await retries.waitAfter(error, number);
    if (!habits.keepsPosition) {
      const again = await fetchRows(target, request, harvest);
      if (movesOn(again[0])) return again;
    }
    const reason = `page ${number} failed, and the source may have moved past it (${error.message})`;
    return { kind: 'restart', reason, isRetry: true };
  }
}

/** Asks for page after page. Throws a `Failure`. */
export async function walkPages(walk: Walk, pagination: Pagination): Promise<PagingEnd | WalkRestart> {
  const { target, ask, harvest, restarts } = walk;
  const pattern = PATTERNS[pagination.type];
  let position = pattern.first(pagination);
  let before: (ReadPage & PageFacts) | undefined;
  let firstUrls: string[] = [];
  let lastWithNews = position;
  for (let number = 1; ; number++) {
    const request = pageRequest(target, ask, position, before);
    const movesOn = (page: ReadPage) => givesNewPosition(pagination, position, page);
    const fetched =
      before && pattern.follows
        ? await fetchOnward(walk, request, number, movesOn)
        : await fetchRows(target, request, harvest);
    if ('kind' in fetched) return fetched;
    const [page, rows] = fetched;
    harvest.list(request.url, rows.length);

    if (page.refusal !== null) {
      const reason = `HTTP ${page.refusal} for page ${number}`;
      if (!pattern.follows) return unannouncedEnd(reason, before);
      const expired = `${reason}, whose ${pattern.follows} the page before gave`;
      if (restarts < MOST_RESTARTS) return { kind: 'restart', reason: expired };
      throw new Failure('failed', expired, { status: page.refusal });
    }
    if (!before) firstUrls = [new URL(request.url).href, page.url];
    const isBackAtFirst = firstUrls.includes(page.url) && !firstUrls.includes(new URL(request.url).href);
    // A site that keeps its place in a cookie shows new rows under one URL.
    if (isBackAtFirst && (rows.length === 0 || rows.some(harvest.isKnown))) {
      harvest.keep(rows.filter((row) => !harvest.isKnown(row)));
      return unannouncedEnd(`page ${number} redirects to the first page`, before);
    }
    // Where offsets count hidden rows, pages that overlap can show the same few rows.
    const mayOverlap = pagination.type === 'offset' && (position.n ?? 0) - (lastWithNews.n ?? 0) < harvest.pageSpan;
    if (harvest.repeats(rows) && !mayOverlap) return unannouncedEnd(`page ${number} repeats an earlier page`, before);
    if (!rows.every(harvest.isKnown)) lastWithNews = position;
    if (pattern.follows)
      addHabits(
        harvest.habits,
        cursorHabits(page, !before, () => movesOn(page)),
      );

    harvest.keep(rows);
    if (restarts === 0 && hasGrown(pagination, harvest.sizes)) {
      return { kind: 'restart', reason: `page ${number} has ${rows.length} rows, more than those before it` };
    }
    // A deletion moves a row up to the page that was just read. Elsewhere the total shows that; a feed is not held to its total.
    const hasShrunk = (page.total ?? Infinity) < (before?.total ?? 0) && rows.length > 0;
    if (restarts === 0 && hasShrunk && !pattern.follows && !target.source.isReadToEnd) {
      return { kind: 'restart', reason: `the total fell before page ${number}` };
    }
    before = { ...page, size: rows.length, hasLastPageText: harvest.isMarkedLast(page) };
    const next = advance(pagination, position, before, harvest.progress(rows));
    if ('end' in next) {
      addHabits(harvest.habits, next.shows ?? {});
      return next.end;
    }
    position = next.to;
  }
}
