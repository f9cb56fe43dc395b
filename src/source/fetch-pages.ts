import type { Pagination } from '../config/dataset.js';
import { Failure } from '../core/failure.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Endpoint } from './endpoint.js';
import type { HttpRequest } from './http/client.js';
import { advance, unannouncedEnd } from './paginate/advance.js';
import { addHabits } from './paginate/habits.js';
import type { PageRetries } from './paginate/page-retries.js';
import type { PagingState } from './paginate/paging-state.js';
import { isSamePosition, type PageFacts, type Position } from './paginate/pattern.js';
import { patternOf } from './paginate/patterns.js';
import { type DecodedPage, fetchPage } from './read-page.js';
import { pageRequest } from './request.js';
import type { Page, PagingEnd, WindowRequest } from './source.js';

/** One try at a window's pages, from the first on. */
export interface PagingRun {
  readonly endpoint: Endpoint;
  readonly request: WindowRequest;
  readonly state: PagingState;
  /** How many tries came before, apart from those that a failed request ended. */
  readonly restarts: number;
  readonly retries: PageRetries;
}

/** The window must start again from its first page. */
export interface StartOver {
  readonly kind: 'start_over';
  readonly reason: string;
  /** A request failed, and `PageRetries` has counted it. */
  readonly isRetry?: boolean;
}

const MOST_RESTARTS = 2;

const fetchRows = ({ endpoint, state }: PagingRun, http: HttpRequest): Promise<[DecodedPage, Row[]]> =>
  fetchPage(endpoint, http, state.place, async (page) => [page, await state.rowsOf(page)]);

export async function* fetchOnlyPage(run: PagingRun): AsyncGenerator<Page, PagingEnd> {
  const http = pageRequest(run.endpoint.source, run.request, {});
  yield run.state.countPage(http.url, ...(await fetchRows(run, http)));
  return { kind: 'natural', reason: 'the source has one page' };
}

/** Asks for page after page. Throws a `Failure`. */
export async function* fetchPages(run: PagingRun, pagination: Pagination): AsyncGenerator<Page, PagingEnd | StartOver> {
  const { endpoint, request, state, restarts } = run;
  const pattern = patternOf(pagination);
  let position = pattern.first(pagination);
  let lastWithNewRows = position;
  let before: (DecodedPage & PageFacts) | undefined;
  let firstUrls: string[] = [];
  for (let number = 1; ; number++) {
    const http = pageRequest(endpoint.source, request, position, before);
    const movesOn = (page: DecodedPage) => givesNewPosition(pagination, position, page);
    const fetched = await (before && pattern.follows ? fetchOnward(run, http, number, movesOn) : fetchRows(run, http));
    if ('kind' in fetched) return fetched;
    const [page, rows] = fetched;
    const pageWith = (kept: readonly Row[]) => state.countPage(http.url, page, kept, rows.length);

    if (page.refusal !== null) {
      yield pageWith([]);
      const reason = `HTTP ${page.refusal} for page ${number}`;
      if (!pattern.follows) return unannouncedEnd(reason, before);
      const expired = `${reason}, whose ${pattern.follows} the page before gave`;
      if (restarts < MOST_RESTARTS) return { kind: 'start_over', reason: expired };
      throw new Failure('failed', expired, { status: page.refusal });
    }

    if (!before) firstUrls = [new URL(http.url).href, page.url];
    const isBackAtFirst = firstUrls.includes(page.url) && !firstUrls.includes(new URL(http.url).href);
    // The URL alone proves nothing, as a site that keeps its place in a cookie shows new rows under one URL.
    if (isBackAtFirst && (rows.length === 0 || rows.some(state.isKnown))) {
      const newRows = rows.filter((row) => !state.isKnown(row));
      yield pageWith(newRows);
      state.accept(newRows);
      return unannouncedEnd(`page ${number} redirects to the first page`, before);
    }

    const isRepeat = state.repeatsPage(rows);
    const cause = isRepeat && pattern.causeOfRepeat?.(position, lastWithNewRows, rows.length, state.pageSpan);
    yield pageWith(isRepeat && cause !== 'hidden_rows' ? [] : rows);
    if (isRepeat && !cause) return unannouncedEnd(`page ${number} repeats an earlier page`, before);
    if (!rows.every(state.isKnown)) lastWithNewRows = position;
    if (pattern.follows) addHabits(state.habits, cursorHabits(page, !before, movesOn));
    state.accept(rows);
    if (cause === 'rounding') state.excuseRepeats();

    if (restarts === 0 && pattern.hasOutgrown?.(state.sizes)) {
      return { kind: 'start_over', reason: `page ${number} has ${rows.length} rows, more than those before it` };
    }
    // A deletion moves an unread row up into a page that was already read. The total shows that loss, except in a feed,
    // which is not read to its end.
    const hasShrunk = (page.total ?? Infinity) < (before?.total ?? 0) && rows.length > 0;
    if (restarts === 0 && hasShrunk && !pattern.follows && !endpoint.source.isReadToEnd) {
      return { kind: 'start_over', reason: `the total fell before page ${number}` };
    }

    before = { ...page, size: rows.length, hasLastPageText: state.isMarkedLast(page) };
    const progress = { ...state.progress(), repeatsSince: isRepeat ? lastWithNewRows : undefined };
    const next = advance(pagination, position, before, progress);
    if ('end' in next) {
      addHabits(state.habits, next.shows ?? {});
      return next.end;
    }
    position = next.to;
  }
}

/**
 * Fetches the page that a cursor or link leads to. A server that keeps the position may have moved on although the request
 * failed, so sending it again would skip a page. Until a cursor has been seen to change, the answer to a second sending is
 * believed only if it shows such a change.
 */
async function fetchOnward(
  run: PagingRun,
  http: HttpRequest,
  number: number,
  movesOn: (page: DecodedPage) => boolean,
): Promise<[DecodedPage, Row[]] | StartOver> {
  const { habits } = run.state;
  if (habits.changesCursor && !habits.keepsPosition) return fetchRows(run, http);
  try {
    return await fetchRows(run, { ...http, sendOnce: true });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    await run.retries.waitAfter(error, number);
    if (!habits.keepsPosition) {
      const again = await fetchRows(run, http);
      if (movesOn(again[0])) return again;
    }
    const reason = `page ${number} failed, and the source may have moved past it (${error.message})`;
    return { kind: 'start_over', reason, isRetry: true };
  }
}

function givesNewPosition(pagination: Pagination, at: Position, page: DecodedPage): boolean {
  const to = patternOf(pagination).next(pagination, at, { ...page, size: 0 }, { stalePages: 0, largestPage: 0 });
  return to !== null && !isSamePosition(to, at);
}

/** What a page's cursor or link shows of how its source pages. */
function cursorHabits(page: DecodedPage, isFirst: boolean, movesOn: (page: DecodedPage) => boolean): PagingHabits {
  // A first page without a cursor proves nothing: a source whose cursors never end may give none for an empty window.
  if (page.next === undefined) return isFirst ? {} : { namesLastPage: true };
  if (isFirst || page.hasNext === false || page.hasLastPageText || page.entries.length === 0) return {};
  return movesOn(page) ? { changesCursor: true } : { keepsPosition: true };
}
