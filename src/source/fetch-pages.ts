import type { Pagination } from '../config/dataset.js';
import { Failure } from '../core/failure.js';
import type { PagingHabits } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import { PagesRead } from './fetch-again.js';
import { OverlappingPages } from './fetch-overlapping.js';
import { SkippingPages } from './fetch-skipping.js';
import type { HttpRequest } from './http/client.js';
import { advance, unannouncedEnd } from './paginate/advance.js';
import { endingWords } from './paginate/ending-words.js';
import { addHabits } from './paginate/habits.js';
import { isSamePosition, type PageFacts, type Position } from './paginate/pattern.js';
import { patternOf } from './paginate/patterns.js';
import type { PageAtPosition, PagingRun, StartOver } from './paging-run.js';
import { type DecodedPage, fetchPage } from './read-page.js';
import { pageRequest } from './request.js';
import type { Page, PagingEnd } from './source.js';

const MOST_RESTARTS = 2;
/** Makes a request use `next_url_template`. Only a link needs to know more of the page before it. */
const LATER_PAGE = { url: '', isHtml: false };

const fetchRows = ({ endpoint, state }: PagingRun, http: HttpRequest): Promise<[DecodedPage, Row[]]> =>
  fetchPage(endpoint, http, state.place, async (page) => [page, await state.rowsOf(page)]);

/** Asks for page after page. Throws a `Failure`. */
export async function* fetchPages(run: PagingRun, pagination: Pagination): AsyncGenerator<Page, PagingEnd | StartOver> {
  const read = new PagesRead(run);
  const end = yield* fetchInTurn(run, pagination, read);
  if (end.kind !== 'natural' && end.kind !== 'doubtful') return end;
  if (!(await read.haveHiddenRows((position) => fetchCounted(run, position)))) return end;
  const reason = 'rows moved between the pages while they were read';
  return run.restarts < MOST_RESTARTS ? { kind: 'start_over', reason } : { ...end, skipped: reason };
}

/** Fetches a page by its number or offset. */
async function fetchCounted(run: PagingRun, position: Position): Promise<PageAtPosition> {
  const { source } = run.endpoint;
  const isFirst = position.n === source.pagination?.start;
  const http = pageRequest(source, run.request, position, isFirst ? undefined : LATER_PAGE);
  const [page, rows] = await fetchRows(run, http);
  return { position, url: http.url, page, served: rows, rows };
}

/** Fetches the first page, or the one that the cursor or link of `before` leads to. */
async function fetchFollowed(
  run: PagingRun,
  pagination: Pagination,
  { position, number, before }: { position: Position; number: number; before: DecodedPage | undefined },
): Promise<PageAtPosition | StartOver> {
  const http = pageRequest(run.endpoint.source, run.request, position, before);
  const movesOn = (page: DecodedPage) => givesNewPosition(pagination, position, page);
  const fetched = await (before ? fetchOnward(run, http, number, movesOn) : fetchRows(run, http));
  return 'kind' in fetched
    ? fetched
    : { position, url: http.url, page: fetched[0], served: fetched[1], rows: fetched[1] };
}

async function* fetchInTurn(
  run: PagingRun,
  pagination: Pagination,
  read: PagesRead,
): AsyncGenerator<Page, PagingEnd | StartOver> {
  const { endpoint, state, restarts } = run;
  const pattern = patternOf(pagination);
  const overlapping = new OverlappingPages(run, (at) => fetchCounted(run, at));
  const skipping = new SkippingPages(run, (at) => fetchCounted(run, at));
  let latest: PageAtPosition | undefined;
  let position = pattern.first(pagination);
  let lastWithNewRows = position;
  let before: (DecodedPage & PageFacts) | undefined;
  let firstUrls: string[] = [];
  for (let number = 1; ; number++) {
    const fetched: PageAtPosition | StartOver =
      latest && !pattern.follows
        ? ((await skipping.fetch(position)) ?? (await overlapping.fetch(position, latest)))
        : await fetchFollowed(run, pagination, { position, number, before });
    if ('kind' in fetched) return fetched;
    const { url, page, rows, served } = fetched;
    position = fetched.position;
    read.add(fetched);
    const movesOn = (page: DecodedPage) => givesNewPosition(pagination, position, page);
    const pageWith = (kept: readonly Row[]) => state.countPage(url, page, kept, served.length);

    if (page.refusal !== null) {
      yield pageWith([]);
      const reason = `HTTP ${page.refusal} for page ${number}`;
      if (!pattern.follows) return unannouncedEnd(reason, before, 'refusal');
      const expired = `${reason}, whose ${pattern.follows} the page before gave`;
      if (restarts < MOST_RESTARTS) return { kind: 'start_over', reason: expired };
      throw new Failure('failed', expired, { status: page.refusal });
    }

    if (!before) firstUrls = [new URL(url).href, page.url];
    const isBackAtFirst = firstUrls.includes(page.url) && !firstUrls.includes(new URL(url).href);
    // The URL alone proves nothing, as a site that keeps its place in a cookie shows new rows under one URL.
    if (isBackAtFirst && (rows.length === 0 || rows.some(state.isKnown))) {
      const newRows = rows.filter((row) => !state.isKnown(row));
      yield pageWith(newRows);
      state.accept(newRows);
      return unannouncedEnd(`page ${number} redirects to the first page`, before, 'redirect');
    }

    const isRepeat = state.repeatsPage(rows);
    const cause = isRepeat && pattern.causeOfRepeat?.(position, lastWithNewRows, rows.length, state.pageSpan);
    yield pageWith(isRepeat && cause !== 'hidden_rows' ? [] : rows);
    if (isRepeat && !cause) return unannouncedEnd(`page ${number} repeats an earlier page`, before, 'repeat');
    if (!rows.every(state.isKnown)) lastWithNewRows = position;
    if (pattern.follows) addHabits(state.habits, cursorHabits(page, !before, movesOn));
    const hasOutgrown = pattern.hasOutgrown?.(served.length, state.largestPage);
    state.accept(rows, served.length);
    if (cause === 'rounding') state.excuseRepeats();

    if (restarts === 0 && hasOutgrown) {
      return { kind: 'start_over', reason: `page ${number} has ${rows.length} rows, more than those before it` };
    }
    const doubt = restarts === 0 && before && !endpoint.source.isReadToEnd && doubtFeedPage(run, fetched, before);
    if (doubt) return { kind: 'start_over', reason: `${doubt} at page ${number}` };

    before = { ...page, size: served.length, hasLastPageText: state.isMarkedLast(page) };
    const progress = { ...state.progress(), repeatsSince: isRepeat ? lastWithNewRows : undefined };
    const next = advance(pagination, position, before, progress);
    if ('end' in next) {
      addHabits(state.habits, next.shows ?? {});
      const isBlank = next.end.sign === 'empty_page' && page.entries.length === 0;
      return isBlank ? { ...next.end, words: endingWords(page.text, latest?.page.text ?? '') } : next.end;
    }
    latest = fetched;
    position = next.to;
  }
}

/** A feed is not read to its end, so its total cannot show a loss afterwards. This gives the signs of one as they come. */
function doubtFeedPage(
  { endpoint, state }: PagingRun,
  { page, served }: PageAtPosition,
  before: DecodedPage,
): string | null {
  const { pagination, total_is } = endpoint.source;
  if (served.length === 0) {
    const isEarly = total_is === 'exact' && state.progress().distinctRows < (page.total ?? before.total ?? 0);
    return isEarly ? 'no rows came, although the total has more,' : null;
  }
  // A deletion moves an unread row up into a page that was already read.
  const isCounted = pagination && !patternOf(pagination).follows;
  return isCounted && (page.total ?? Infinity) < (before.total ?? 0) ? 'the total fell' : null;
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
