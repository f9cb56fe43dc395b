// A record's own page may go on over further pages, as its comments do.
import type { Pagination, SourceConfig } from '../config/dataset.js';
import { withPagingDefaults } from '../config/pagination.js';
import { Failure } from '../core/failure.js';
import type { Fields, Value } from '../records/value.js';
import { stringifyJson } from '../records/write-json.js';
import { type Find, flagIn, headerLinkIn } from './answer-values.js';
import { advance } from './paginate/advance.js';
import type { PageFacts, Position } from './paginate/pattern.js';
import { patternOf } from './paginate/patterns.js';

export type Detail = NonNullable<SourceConfig['detail']>;

/** One page of a record's detail. */
export interface DetailPage extends Omit<PageFacts, 'size'> {
  readonly fields: Fields;
}

const LINKS = {
  html: ['link[rel~=next]@href', 'a[rel~=next]@href'],
  data: [
    'next',
    'next_url',
    'next_page',
    'nextPage',
    'links.next',
    '_links.next.href',
    'paging.next',
    'pagination.next',
  ],
};
const FLAGS = [
  'has_more',
  'hasMore',
  'has_next',
  'hasNext',
  'next_cursor',
  'nextCursor',
  'nextPageToken',
  'next_page_token',
];

/** Whether a page names a next one in a common way. A link to another path is taken to lead to the next record. */
export function namesNextPage(url: string, find: Find, isHtml: boolean): boolean {
  const here = new URL(url);
  const goesOn = (link: Value | undefined) => {
    if (typeof link !== 'string' || !/[/?]/.test(link) || !URL.canParse(link, url)) return false;
    const { pathname, searchParams } = new URL(link, url);
    if (pathname !== here.pathname) return pathname.startsWith(here.pathname.replace(/\/?$/, '/'));
    // In `?id=8` after `?id=7`, a value has changed and none is added.
    return [...searchParams].some(
      ([name, value]) =>
        !here.searchParams.has(name) || (/page|offset|cursor/i.test(name) && here.searchParams.get(name) !== value),
    );
  };
  const links = [headerLinkIn(find), ...LINKS[isHtml ? 'html' : 'data'].map((path) => find(path))];
  return links.some(goesOn) || (!isHtml && FLAGS.some((path) => flagIn(find(path))));
}

/** `detail.pagination` with its defaults. */
export function paginationOf({ pagination: written, url_template = '' }: Detail): Pagination | null {
  if (!written) return null;
  const template = url_template + (written.next_url_template ?? '');
  const type =
    written.type ?? (template.includes('{cursor}') ? 'cursor' : template.includes('{n}') ? 'page' : 'next_link');
  const placeholder = { page: '{n}', offset: '{n}', cursor: '{cursor}', next_link: '', scroll: null }[type];
  if (placeholder === null) throw new Failure('failed', '`detail.pagination` cannot scroll. Name another `type`');
  if (!template.includes(placeholder))
    throw new Failure(
      'failed',
      `\`detail.pagination\` of type ${type} needs ${placeholder} in \`detail.url_template\``,
    );
  if (type === 'cursor' && !written.next)
    throw new Failure('failed', '`detail.pagination.next` is missing. Give the path of the next cursor');
  return withPagingDefaults(written, type);
}

const listsOf = (fields: Fields) =>
  Object.entries(fields).filter((entry): entry is [string, Value[]] => Array.isArray(entry[1]));

/** Lists are joined. Any other field has its first value. */
function join(joined: Fields, fields: Fields): Fields {
  const merged = Object.entries(fields).map(([name, value]) => {
    const earlier = joined[name] ?? null;
    return [name, Array.isArray(earlier) && Array.isArray(value) ? [...earlier, ...value] : (earlier ?? value)];
  });
  return { ...joined, ...Object.fromEntries(merged) };
}

/** The fields of all pages. `fetchAt` gives null for a 400 or 404 after the first. Throws a `Failure` where pages are left. */
export async function readDetailPages(
  pagination: Pagination,
  fetchAt: (position: Position, before: DetailPage | undefined) => Promise<DetailPage | null>,
): Promise<Fields> {
  const pattern = patternOf(pagination);
  const seen = new Set<string>();
  let position = pattern.first(pagination);
  let [joined, before]: [Fields, DetailPage | undefined] = [{}, undefined];
  let [emptyPages, largestPage] = [0, 0];
  for (let pages = 1; ; pages++) {
    const page = await fetchAt(position, before);
    const lists = listsOf(page?.fields ?? {});
    const size = Math.max(0, ...lists.map(([, list]) => list.length));
    const isRepeat = size > 0 && seen.size === seen.add(stringifyJson(Object.fromEntries(lists))).size;
    if (!page || isRepeat) {
      if (!pattern.follows && !before?.hasNext) return joined;
      throw new Failure('failed', `page ${pages} of a detail ${page ? 'repeats an earlier one' : 'is refused'}`);
    }
    joined = join(joined, page.fields);
    emptyPages = size === 0 ? emptyPages + 1 : 0;
    largestPage = Math.max(largestPage, size);
    const next = advance(
      pagination,
      position,
      { ...page, size },
      {
        pages,
        maxPages: pagination.max_pages,
        emptyPages,
        stalePages: emptyPages,
        largestPage,
        distinctRows: 0,
        total: null,
        statedTotal: null,
        hidesRows: false,
        habits: { namesLastPage: true },
        hasEnough: false,
      },
    );
    if ('to' in next) [position, before] = [next.to, page];
    else if (next.end.kind === 'limit')
      throw new Failure('failed', `the pages of a detail are cut: ${next.end.reason}`);
    else return joined;
  }
}
