// The simulated source's side of HTTP: it selects, limits and pages the world's records.
import { bisectRight, cumsum } from 'd3-array';
import { DAY } from '../../../src/core/duration.js';
import { ALL_TIME, contains, type Span, widthOf } from '../../../src/core/span.js';
import type { Setup } from './setup.js';
import { dayText, groupOf, type Item, type World } from './world.js';

export interface Query {
  readonly url: URL;
  readonly span: Span;
  readonly partition: string | null;
  readonly isFirstPage: boolean;
  /** The moment whose records are served. It lies in the past for a cache or a replica. */
  readonly asOf: number;
  /** Records that the source leaves out, as if it did not have them. */
  readonly hides?: (item: Item) => boolean;
}

export interface Page {
  readonly items: readonly Item[];
  readonly total: number;
  readonly cut: boolean;
  readonly next: string | null;
}

export type Reply = Page | { readonly status: number; readonly text: string };

export const EMPTY_PAGE: Page = { items: [], total: 0, cut: false, next: null };
export const errorReply = (status: number): Reply => ({ status, text: '{"message":"no"}' });

export function queryOf(address: string, now: number): Query {
  const url = new URL(address);
  const param = (name: string) => url.searchParams.get(name);
  const [from, to] = [param('from'), param('to')];
  return {
    url,
    span: from && to ? { start: Date.parse(from), end: Date.parse(to) + DAY } : ALL_TIME,
    partition: param('topic'),
    isFirstPage: !param('after') && Number(param('page') ?? 1) === 1 && Number(param('offset')) === 0,
    asOf: now,
  };
}

function sortKey({ order }: Setup, { rank, lot }: Item): number {
  if (order === 'any') return lot;
  return order === 'oldest' ? rank : -rank;
}

/** All the rows that match a query, in the source's order and before any limit. */
export function matching(setup: Setup, world: World, { url, span, partition, asOf, hides }: Query): Item[] {
  const group = url.searchParams.get('group');
  return world.items
    .filter((item) => contains(span, item.at) && world.has(item, asOf) && item.partitions.includes(partition))
    .filter((item) => !hides?.(item) && (!group || groupOf(item) === group))
    .sort((a, b) => sortKey(setup, a) - sortKey(setup, b))
    .flatMap((item) => (item.copies > 1 ? Array<Item>(item.copies).fill(item) : item));
}

/** How many rows come before the page that a query asks for. */
export function offsetOf(setup: Setup, rows: readonly Item[], { url: { searchParams } }: Query): number {
  const after = searchParams.get('after');
  if (after) {
    const [key = 0, copies = 0] = after.split('_').map(Number);
    const equal = rows.filter((item) => sortKey(setup, item) === key).length;
    return rows.filter((item) => sortKey(setup, item) < key).length + Math.min(copies, equal);
  }
  return Number(searchParams.get('offset') ?? (Number(searchParams.get('page') ?? 1) - 1) * setup.pageSize);
}

export function serve(usual: Setup, world: World, query: Query): Reply {
  const setup = { byteCap: Infinity, ...usual, ...world.limits.get(query.partition) };
  const all = matching(setup, world, query);
  const { start, end } = query.span;
  const widest = setup.widest * DAY;
  let rows = all;
  if (widthOf(query.span) > widest) {
    if (typeof setup.beyondWidest === 'number') return errorReply(setup.beyondWidest);
    if (setup.beyondWidest === 'empty') return EMPTY_PAGE;
    rows = all.filter(({ at }) => (setup.beyondWidest === 'start kept' ? at < start + widest : at >= end - widest));
  }
  const bytes = cumsum(rows, ({ json }) => json.length);
  rows = rows.slice(0, Math.min(setup.cap, bisectRight(bytes, setup.byteCap)));
  const claims = { total: setup.total === 'answered' ? rows.length : all.length, cut: rows.length < all.length };
  if (!setup.paging) return { ...claims, items: rows, next: null };

  const offset = offsetOf(setup, rows, query);
  if (offset >= setup.depth) return errorReply(400);
  if (setup.format === 'html' && offset >= rows.length) return errorReply(404);
  const read = rows.slice(0, offset + setup.pageSize);
  const last = read.at(-1);
  const items = read.slice(offset);
  if (!last || read.length === rows.length) return { ...claims, items, next: null };
  // A cursor names the last row, so it holds while rows come and go.
  const cursor = `${sortKey(setup, last)}_${read.filter((item) => item === last).length}`;
  const link = new URL(query.url);
  link.searchParams.set('after', cursor);
  return { ...claims, items, next: setup.paging === 'next_link' ? link.href : cursor };
}

export function bodyOf(setup: Setup, { items, total, cut, next }: Page): string {
  if (setup.format === 'html') {
    const lines = items.map(
      ({ id, version, at }) => `<li id="${id}" version="${version}" at="${dayText(at)}">${id}</li>`,
    );
    return `<html><body><ul>${lines.join('')}</ul></body></html>`;
  }
  const follows = setup.paging === 'cursor' || setup.paging === 'next_link';
  const claims = { ...(setup.total && { total }), ...(setup.saysCut && { cut }), ...(follows && { next }) };
  return `{"data":[${items.map(({ json }) => json).join()}],"meta":${JSON.stringify(claims)}}`;
}
