import type { Pagination } from '../config/dataset.js';
import { Failure } from '../model/failure.js';
import { advance, PATTERNS, type PagingEnd, unannouncedEnd } from '../paginate/advance.js';
import { hasGrown } from '../paginate/page-size.js';
import type { PageFacts } from '../paginate/pattern.js';
import type { Ask, Target } from './collected.js';
import { fetchRows } from './fetch-page.js';
import type { Harvest } from './harvest.js';
import type { Page } from './read-page.js';
import { pageRequest } from './request.js';

/** The window must start again from its first page. */
export interface Restart {
  readonly kind: 'restart';
  readonly reason: string;
}

export interface Walk {
  readonly target: Target;
  readonly ask: Ask;
  readonly harvest: Harvest;
  /** How many walks of this window came before. */
  readonly restarts: number;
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

/** Asks for page after page. Throws a `Failure`. */
export async function walkPages(walk: Walk, pagination: Pagination): Promise<PagingEnd | Restart> {
  const { target, ask, harvest, restarts } = walk;
  const pattern = PATTERNS[pagination.type];
  let position = pattern.first(pagination);
  let before: (Page & PageFacts) | undefined;
  let firstUrls: string[] = [];
  for (let number = 1; ; number++) {
    const request = pageRequest(target, ask, position, before);
    const [page, rows] = await fetchRows(target, request, harvest);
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
    if (harvest.repeats(rows)) return unannouncedEnd(`page ${number} repeats an earlier page`, before);

    harvest.keep(rows);
    if (restarts === 0 && hasGrown(pagination, harvest.sizes)) {
      return { kind: 'restart', reason: `page ${number} has ${rows.length} rows, more than those before it` };
    }
    // A deletion moves a row up to the page that was just read. Elsewhere the total shows that; a feed is not held to its total.
    const hasShrunk = (page.total ?? Infinity) < (before?.total ?? 0) && rows.length > 0;
    if (restarts === 0 && hasShrunk && !pattern.follows && target.source.kind === 'feed') {
      return { kind: 'restart', reason: `the total fell before page ${number}` };
    }
    before = { ...page, size: rows.length };
    const next = advance(pagination, position, before, harvest.progress(rows));
    if ('end' in next) return next.end;
    position = next.to;
  }
}
