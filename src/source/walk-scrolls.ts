import type { Pagination } from '../config/dataset.js';
import { advance, PATTERNS, type PagingEnd, unannouncedEnd } from './paginate/advance.js';
import type { PageFacts } from './paginate/pattern.js';
import { readPage } from './read-page.js';
import { pageRequest } from './request.js';
import type { Walk } from './walk-pages.js';

/** A page with a clock or a carousel changes for ever. */
const MOST_IDLE_SCROLLS = 10;

/** Each scroll that shows new rows counts as a page of those rows. Throws a `Failure`. */
export async function walkScrolls({ target, ask, harvest }: Walk, pagination: Pagination): Promise<PagingEnd> {
  const position = PATTERNS.scroll.first(pagination);
  const request = pageRequest(target, ask, position);
  let latest: PageFacts | undefined;
  let idle = 0;
  for await (const answer of target.client.scroll(request)) {
    const { place } = harvest;
    const page = await readPage(target, answer, place);
    const rows = (await harvest.read(page)).filter((row) => !harvest.isKnown(row));
    latest = { ...page, size: rows.length, hasLastPageText: harvest.isMarkedLast(page) };
    if (rows.length === 0 && !latest.hasLastPageText && !place.isFirst) {
      if (++idle < MOST_IDLE_SCROLLS) continue;
      return unannouncedEnd(`${idle} scrolls brought no new record`, latest);
    }
    idle = 0;
    harvest.list(request.url, rows.length);
    harvest.keep(rows);
    const next = advance(pagination, position, latest, harvest.progress(rows));
    if ('end' in next) return next.end;
  }
  const reason = 'scrolling brings nothing more';
  return latest?.hasNext || pagination.last_page_text ? unannouncedEnd(reason, latest) : { kind: 'natural', reason };
}
