import { describe, expect, test } from 'vitest';
import { html, json, status } from '../support/server.js';
import { collectFrom, items, range } from '../support/target.js';

const ALL = items(45);
const page = (n) => ALL.slice(n * 10 - 10, n * 10);
const http = { retries: 2, backoff: '1ms', delay: 0 };
const cursors = (answer, options) =>
  collectFrom(({ query }) => answer(query.c), { query: '&c={cursor}', pagination: { next: 'next' }, ...options });

describe('a server that keeps the position', () => {
  /** Each page in `failing` fails once for each time that it is listed, after the server has moved on. */
  function scrolling(failing, { fault = status(502), endsWithCursor = true } = {}) {
    const places = [];
    return (cursor) => {
      const id = cursor ?? places.push(0) - 1;
      const n = ++places[id];
      if (!failing.includes(n)) return json({ data: page(n), next: n < 5 || endsWithCursor ? String(id) : null });
      failing.splice(failing.indexOf(n), 1);
      return fault;
    };
  }

  test.each([[[2]], [[3]], [[5]], [[2, 3]], [[2, 4, 4, 5, 5]]])('loses nothing when %j fail', async (pages) => {
    expect(await cursors(scrolling([...pages]), { http })).toMatchObject({ ids: range(45), failure: null });
  });

  test.each([
    ['a dropped connection', (response) => response.destroy()],
    ['a 429', status(429, { 'retry-after': '0' })],
    ['a body that is no answer', json({ oops: 1 })],
  ])('loses nothing to %s', async (_, fault) => {
    expect((await cursors(scrolling([2], { fault }), { http })).ids).toEqual(range(45));
  });

  test('loses nothing when the page after the failed one has no cursor', async () => {
    let n = 0;
    let failures = 1;
    const answer = (cursor) => {
      n = cursor ? n + 1 : 1;
      return n === 2 && failures-- > 0 ? status(502) : json({ data: page(n), next: n < 3 ? 'same' : null });
    };
    expect((await cursors(answer, { http })).ids).toEqual(range(30));
  });

  test('fails the window once a page has used up its retries', async () => {
    const { failure, requests } = await cursors(scrolling(Array(9).fill(3)), { http });
    expect([failure.details.status, requests.length]).toEqual([502, 9]);
  });

  test('is told from cursors that change, whose pages are simply asked for again', async () => {
    let asked = 0;
    const answer = (n = 1) => (++asked % 2 ? json({ data: page(n), next: n < 5 ? +n + 1 : null }) : status(503));
    const { ids, requests } = await cursors(answer, { http });
    expect([ids, requests.length]).toEqual([range(45), 9]);
  });
});

describe('empty pages that name a next page', () => {
  const endless = (n = 1) => json({ data: page(n), next: +n + 1 });

  test('are followed, the first page included', async () => {
    const pages = [[], page(1), [], [], [], page(2)];
    const { ids } = await cursors((n = 0) => json({ data: pages[n], next: n < 5 ? +n + 1 : null }));
    expect(ids).toEqual(range(20));
  });

  test('end at a bound, which is lower once the source is known for them', async () => {
    const habits = {};
    const first = await cursors(endless, { ask: { habits }, pagination: { next: 'next', max_pages: 6 } });
    const second = await cursors(endless, { ask: { habits } });
    expect([first.requests.length, first.cut, second.requests.length, second.ids]).toEqual([25, null, 8, range(45)]);
  });

  test('are no end where the source is known to name its last page', async () => {
    expect((await cursors(endless, { ask: { habits: { namesLastPage: true } } })).cut).toMatch(/200 pages/);
  });

  test('are the end when they repeat the cursor, or the total is reached', async () => {
    expect((await cursors((n = 1) => json({ data: page(n), next: Math.min(+n + 1, 6) }))).requests).toHaveLength(6);
    expect((await cursors(() => json({ data: [], total: 0, next: 2 }), { total: 'total' })).requests).toHaveLength(1);
  });
});

test.each([
  [47, 8],
  [43, 9],
  [50, 7],
])('a source that rounds offsets down gives %i rows in %i requests', async (count, expected) => {
  const habits = {};
  const answer = ({ query: { n } }) => json({ data: items(count).slice(n - (n % 10), n - (n % 10) + 10) });
  const options = { query: '&n={n}', pagination: { type: 'offset' }, ask: { habits } };
  const { ids, requests, end } = await collectFrom(answer, options);
  expect([[...new Set(ids)], requests.length, end.kind, habits]).toEqual([
    range(count),
    expected,
    'natural',
    { refusesOverlap: true },
  ]);
});

describe('offsets that count hidden rows', () => {
  const rows = items(120);
  test.each([
    ['has_next', ({ id }) => id % 7 && (id <= 30 || id === 48 || id > 90), { has_next: 'more' }, {}],
    ['nothing but overlapping pages', ({ id }) => id % 7 && (id <= 30 || id > 90), {}, {}],
    ['a repeated page', ({ id }) => id <= 30 || id === 37 || id === 38 || id > 90, {}, {}],
    ['has_next and no step', ({ id }) => id <= 30 || id > 90, { has_next: 'more', step: undefined }, {}],
    ['an estimated total', ({ id }) => id <= 30 || id > 90, {}, { total: 'total', total_is: 'estimate' }],
  ])('are read to the end with %s', async (_, isShown, pagination, options) => {
    const answer = ({ query: { n } }) =>
      json({ data: rows.slice(+n, +n + 10).filter(isShown), more: +n + 10 < 120, total: 120 });
    const { ids, cut } = await collectFrom(answer, {
      query: '&n={n}',
      pagination: { type: 'offset', step: 10, ...pagination },
      ...options,
    });
    expect([[...new Set(ids)], cut]).toEqual([rows.filter(isShown).map(({ id }) => id), null]);
  });
});

test('a total that was seen to be too low ends no later window', async () => {
  const habits = {};
  const withRows = (count) =>
    collectFrom(({ query }) => json({ total: count - 1, data: page(query.p).filter(({ id }) => id <= count) }), {
      query: '&p={n}',
      total: 'total',
      ask: { habits },
    });
  await withRows(15);
  expect((await withRows(21)).ids).toEqual(range(21));
});

test.each([
  ['a class name of the last page', (n) => (n === 3 ? '<p class="pager last"></p>' : ''), [1, 2, 3]],
  ['not a class name of every page', () => '<p class="last"></p>', [1, 2, 3, 4]],
  ['not a part of a class name', (n) => (n === 2 ? '<p class="last-chance"></p>' : ''), [1, 2, 3, 4]],
])('last_page_text is %s', async (_, markup, expected) => {
  const answer = ({ query: { p } }) => html(p > 4 ? 'None' : `<li day="2020-01-15">${p}</li>${markup(+p)}`);
  const options = { format: 'html', records: 'li', map: { id: '.', day: '@day' } };
  const { ids } = await collectFrom(answer, { query: '&p={n}', pagination: { last_page_text: 'last' }, ...options });
  expect(ids).toEqual(expected);
});
