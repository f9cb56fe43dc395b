import { isBlank } from '../../records/value.js';
import { spelledIn } from './date-spellings.js';
import { htmlLinks } from './guess-html.js';
import { totalsIn } from './guess-total.js';
import { snakeCase } from './names.js';
import { newPart, type ParsedRequest, type RequestPart, type Slot, wholeOf } from './request.js';
import type { Sample } from './sampler.js';

const PAGE = /(?:^|_)(?:p|pg|page|seite|pagina|page_?(?:no|nr|num|number|index|idx)|current_?page)$/;
const OFFSET = /(?:^|_)(?:offset|skip|start_?(?:at|index|row|record|position)|first_?(?:row|result))$|^(?:start|from)$/;
const SIZE = /(?:^|_)(?:limit|size|rows|count|top|take|first|length|num|max_?(?:results|rows)|per_?page|pagesize)$/;
const CURSOR =
  /cursor|(?:page|next|continuation|resumption|paging)_?token|scroll_id|(?:^|_)(?:after|marker|continuation|bookmark|next)$/;
const BACKWARDS = /prev|before|(?:^|_)(?:start_cursor|first|self|current)(?:_|$)/;
const HAS_NEXT = /(?:^|_)(?:has_?(?:next|more)(?:_page|_results|_items)?|more(?:_results|_available)?)$/;
/** Numbers under these names choose records, so they are not worth a request. */
const FILTER =
  /(?:^|_)(?:id|ids|year|month|week|day|days|date|type|category|cat|status|lang|v|version|min|max|lat|lon|lng|radius|zip|sort|order|to|end)(?:_|$)/;
const LINK = /^(?:https?:\/\/|\/[^=]*(?:$|\?)|\?)/;
/** The offset that goes with a page size of this name. */
const OFFSET_FOR = new Map(
  Object.entries({ $limit: '$offset', $top: '$skip', rows: 'start', size: 'from', take: 'skip' }),
);

const lastName = (path: string) => path.split('.').at(-1) ?? path;
const isSize = ({ name }: RequestPart) => SIZE.test(snakeCase(name));

export const isOffset = (name: string): boolean => OFFSET.test(snakeCase(name));
const isCounter = (name: string) => !SIZE.test(snakeCase(name)) && (PAGE.test(snakeCase(name)) || isOffset(name));

/** The page numbers and offsets that the request shows. */
export function countersIn(parts: readonly RequestPart[]): Slot[] {
  const marked = parts.flatMap((part) =>
    part.marked?.as === 'n' ? [{ part, start: part.marked.at, end: part.marked.at + 1, fill: '{n}' }] : [],
  );
  if (marked.length > 0) return marked;
  return parts.flatMap((part) => {
    if (part.where !== 'path') {
      // from=2019&to=2020 is a range.
      const isBound = /^(?:start|from)$/i.test(part.name) && parts.some(({ name }) => /^(?:end|to)$/i.test(name));
      const isNumber = (isBound ? /^[01]$/ : /^\d{1,7}$/).test(part.text);
      return isCounter(part.name) && isNumber ? [wholeOf(part, '{n}')] : [];
    }
    const match = /(?<=\bpage[-/_]?)\d{1,5}\b/i.exec(part.text);
    return match ? [{ part, start: match.index, end: match.index + match[0].length, fill: '{n}' }] : [];
  });
}

/** The other numbers of the request that may count pages or rows, the likeliest first. */
export function unnamedCountersIn(parts: readonly RequestPart[], { entries }: Sample): Slot[] {
  const numbers = parts.filter(
    (part) => /^(?:0|[1-9]\d{0,5})$/.test(part.text) && !isSize(part) && !isCounter(part.name),
  );
  const isPageSize = ({ text }: RequestPart) => Number(Number(text) === entries.length);
  const inParameters = numbers
    .filter(({ name }) => !FILTER.test(snakeCase(name)))
    .sort((a, b) => isPageSize(a) - isPageSize(b))
    .map((part) => wholeOf(part, '{n}'));
  const inPath = parts.flatMap((part) => {
    const match = part.where === 'path' && /(?<=(?<!\d)[/_-]p?)(?:0|[1-9]\d{0,2})(?=\/?$|\.\w+$)/.exec(part.text);
    return match ? [{ part, start: match.index, end: match.index + match[0].length, fill: '{n}' }] : [];
  });
  return [...inParameters, ...inPath];
}

/** The counters to try where the request shows none: what the answer echoes, then the usual ones. */
export function unshownCounters(request: ParsedRequest, { envelope }: Sample): Slot[] {
  const size = request.parts.find(isSize);
  const echoed = [...envelope].flatMap(([path, value]) => (/^[01]$/.test(String(value)) ? [lastName(path)] : []));
  const names = [
    ...echoed.filter(isCounter),
    OFFSET_FOR.get(size?.name ?? '') ?? 'page',
    'page',
    'offset',
    'start',
    'skip',
  ];
  return [...new Set(names)]
    .filter((name) => !request.parts.some((part) => part.name === name))
    .map((name) => wholeOf(newPart(request, name, size), '{n}'));
}

export const cursorIn = (parts: readonly RequestPart[]): RequestPart | undefined =>
  parts.find(({ marked }) => marked?.as === 'cursor') ??
  parts.find(({ name, text }) => {
    const isDate = /after$/i.test(name) && spelledIn(text)[0]?.text === text;
    return CURSOR.test(snakeCase(name)) && !isDate;
  });

/** The paths whose names suggest a next link or cursor, whether or not this page has one. */
const forwardPaths = ({ envelope }: Sample) =>
  [...envelope].filter(([path, value]) => {
    const name = snakeCase(path);
    return (CURSOR.test(name) || /next/.test(name)) && !BACKWARDS.test(name) && typeof value !== 'boolean';
  });

export function linksIn(sample: Sample): string[] {
  const { answer, document } = sample;
  const inBody = forwardPaths(sample).filter(([, value]) => typeof value === 'string' && LINK.test(value));
  return [
    ...(/rel="?[^",;]*\bnext\b/i.test(answer.headers.link ?? '') ? ['header:link'] : []),
    ...inBody.map(([path]) => path),
    ...(document.format === 'html' ? htmlLinks(document.text) : []),
  ];
}

/** Each place of a cursor, with the parameters that may take it. */
export function cursorsIn(sample: Sample, records: string | undefined): { next: string; names: string[] }[] {
  const links = linksIn(sample);
  const inBody = forwardPaths(sample).filter(([path, value]) => !isBlank(value) && !links.includes(path));
  const inHeaders = Object.keys(sample.answer.headers).filter((name) => CURSOR.test(snakeCase(name)));
  const given = [...inBody.map(([path]) => path), ...inHeaders.map((name) => `header:${name}`)].map((next) => {
    const own = lastName(next).replace(/^header:(?:x-)?|^@/, '');
    const stem = own.replace(/^(?:next|end)[-_]?(.)/i, (_, letter: string) => letter.toLowerCase());
    const usual = /token/i.test(own) ? ['page_token', 'pageToken', 'pagination_token'] : ['after'];
    return { next, names: [...new Set([stem === 'next' ? 'cursor' : stem, 'cursor', own, ...usual])] };
  });
  const goesOnFromLast = records && hasNextIn(sample)?.value && sample.entries[0]?.at('id') !== undefined;
  return [...given, ...(goesOnFromLast ? [{ next: `${records}.-1.id`, names: ['starting_after', 'after'] }] : [])];
}

export function hasNextIn({ envelope }: Sample): { path: string; value: boolean } | undefined {
  const found = [...envelope].find(
    ([path, value]) => HAS_NEXT.test(snakeCase(path)) && /^(?:true|false)$/.test(String(value)),
  );
  return found && { path: found[0], value: String(found[1]) === 'true' };
}

/** `yes`: the answer says that there is more. `maybe`: it is as long as pages usually are, and does not say. */
export function hasMore(request: ParsedRequest, sample: Sample): 'yes' | 'maybe' | 'no' {
  const rows = sample.entries.length;
  const total = totalsIn(sample).find(({ isNamedCount }) => isNamedCount);
  const flag = hasNextIn(sample);
  if (flag?.value || linksIn(sample).length > 0 || (total && total.count > rows)) return 'yes';
  const isFull =
    (rows >= 10 && rows % (rows > 50 ? 50 : 5) === 0) ||
    request.parts.some((part) => isSize(part) && Number(part.text) === rows);
  return isFull && !flag ? 'maybe' : 'no';
}
