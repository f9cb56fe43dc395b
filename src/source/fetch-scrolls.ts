import type { Pagination } from '../config/dataset.js';
import { advance, unannouncedEnd } from './paginate/advance.js';
import type { PageFacts } from './paginate/pattern.js';
import { patternOf } from './paginate/patterns.js';
import type { PagingRun } from './paging-run.js';
import { readPage, statusesToRead } from './read-page.js';
import { pageRequest } from './request.js';
import type { Page, PagingEnd } from './source.js';

/** Scrolling ends after this many changes with no new row, as a page with a clock or a carousel changes for ever. */
const MOST_IDLE_SCROLLS = 10;

/** Each scroll that shows new rows counts as a page of those rows. Throws a `Failure`. */
export async function* fetchScrolls(
  { endpoint, request, state }: PagingRun,
  pagination: Pagination,
): AsyncGenerator<Page, PagingEnd> {
  const position = patternOf(pagination).first(pagination);
  const http = pageRequest(endpoint.source, request, position);
  let latest: PageFacts | undefined;
  let idle = 0;
  for await (const answer of endpoint.client.scroll({ answers: statusesToRead(endpoint.source, true), ...http })) {
    const { place } = state;
    const page = await readPage(endpoint, answer, place);
    const rows = (await state.rowsOf(page)).filter((row) => !state.isKnown(row));
    latest = { ...page, size: rows.length, hasLastPageText: state.isMarkedLast(page) };
    if (rows.length === 0 && !latest.hasLastPageText && !place.isFirst) {
      // A notice that the list is cut may come without any row.
      if (page.cut) yield state.countPage(http.url, page, []);
      if (++idle < MOST_IDLE_SCROLLS) continue;
      return unannouncedEnd(`${idle} scrolls brought no new record`, latest, 'repeat');
    }
    idle = 0;
    yield state.countPage(http.url, page, rows);
    state.accept(rows);
    const next = advance(pagination, position, latest, state.progress());
    if ('end' in next) return next.end;
  }
  const reason = 'scrolling brings nothing more';
  return latest?.hasNext || pagination.last_page_text
    ? unannouncedEnd(reason, latest, 'repeat')
    : { kind: 'natural', reason };
}
