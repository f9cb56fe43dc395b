import { describe, expect, test } from 'vitest';
import { unpackTexts } from '../../src/core/packed-texts.js';
import { pageNumber } from '../../src/source/paginate/page-number.js';
import { html, json, status } from '../support/server.js';
import { collectFrom, items, range } from '../support/target.js';

const ALL = items(25);
const slice = (from, size = 10) => ALL.slice(Number(from), Number(from) + size);
const page = (n) => slice((n - 1) * 10);
const numbered = (answer, options) =>
  collectFrom(({ query }) => answer(Number(query.p)) ?? json({ data: page(query.p) }), { query: '&p={n}', ...options });
const asUsual = () => undefined;

describe('page numbers', () => {
  test('the sizes of 200,000 pages can be compared', () => {
    const drift = pageNumber.drift({}, [5, ...Array(200_000).fill(10), 1]);
    expect(drift.message).toBe('pages had from 5 to 10 rows');
  });

  test.each([
    ['an empty page', asUsual(), 'natural'],
    ['a 204', status(204), 'natural'],
    ['a 400', status(400), 'doubtful'],
    ['a 404', status(404), 'doubtful'],
    ['a redirect to the first page', status(302, { location: '/api?from=2020-01-01&to=2020-01-31&p=1' }), 'doubtful'],
    ['a repeated page', json({ data: page(2).toReversed() }), 'doubtful'],
  ])('end at %s', async (_, ending, kind) => {
    const result = await numbered((n) => (n > 3 ? ending : undefined));
    expect(result).toMatchObject({ ids: range(25), end: { kind }, cut: null, repeatedAcrossPages: 0, warnings: [] });
  });

  test('a 404 for the first page, and an error halfway, are no end', async () => {
    expect((await numbered(() => status(404))).end.kind).toBe('failure');
    const result = await numbered((n) => (n === 2 ? status(502) : undefined));
    expect(result).toMatchObject({ ids: range(10), end: { kind: 'failure' } });
  });

  test('a 404 after has_next is a cut', async () => {
    const answer = (n) => (n > 1 ? status(404) : json({ data: page(1), more: true }));
    expect((await numbered(answer, { pagination: { has_next: 'more' } })).cut).toMatch(/has_next/);
  });

  test('max_pages is a cut unless it is the stop condition', async () => {
    expect((await numbered(asUsual, { pagination: { max_pages: 2 } })).cut).toMatch(/max_pages/);
    const chosen = await numbered(asUsual, { pagination: { max_pages: 2, stop_condition: 'max_pages' } });
    expect(chosen).toMatchObject({ ids: range(20), cut: null, end: { kind: 'chosen' } });
  });

  test('an exact total lifts the default of max_pages, but not one that was written', async () => {
    const rows = items(1003);
    const answer = (n) => json({ total: rows.length, data: rows.slice(n - 1, n) });
    expect(await numbered(answer, { total: 'total' })).toMatchObject({ ids: range(1003), cut: null });
    expect((await numbered(answer, { total: 'total', pagination: { max_pages: 2 } })).cut).toMatch(/max_pages/);
  });

  test('the caller can stop it, or lift its limit', async () => {
    const enough = (rows) => rows.some(({ typed }) => unpackTexts(typed)[0] === '12');
    expect(await numbered(asUsual, { ask: { enough } })).toMatchObject({ ids: range(20), end: { kind: 'chosen' } });
    expect((await numbered(asUsual, { pagination: { max_pages: 1 }, ask: { maxPages: 9 } })).ids).toEqual(range(25));
  });

  test.each([
    [25, 'exact', 3],
    [25, 'estimate', 4],
    [100, 'exact', 11],
    [15, 'exact', 4],
  ])('a total of %i that is %s takes %i requests', async (total, total_is, requests) => {
    const rows = items(total === 100 ? 100 : 25);
    const answer = (n) => json({ total, data: rows.slice(n * 10 - 10, n * 10) });
    expect((await numbered(answer, { total: 'total', total_is })).requests).toHaveLength(requests);
  });

  test('rows that come twice are counted, and do not reach the total', async () => {
    const answer = (n) => json({ total: 20, data: [page(1), slice(8), []][n - 1] });
    const result = await numbered(answer, { total: 'total' });
    expect([result.repeatedAcrossPages, result.requests.length]).toEqual([2, 3]);
  });

  test('cut counts on any page, and empty ends a later one', async () => {
    const answer = (n) => json(n > 2 ? { code: 'none' } : { data: page(n), short: n === 2 });
    const result = await numbered(answer, { cut: 'short', error: 'code', empty: { path: 'code', equals: 'none' } });
    expect(result).toMatchObject({ ids: range(20), cut: expect.any(String), end: { kind: 'natural' } });
  });

  test('last_page_text is what the page shows, not what its scripts hold', async () => {
    const answer = (n) => html(`<li day="2020-01-15">${n}</li><script>'The end'</script>${n === 2 ? 'The\n end' : ''}`);
    const options = {
      format: 'html',
      records: 'li',
      map: { id: '.', day: '@day' },
      pagination: { last_page_text: 'The end' },
    };
    expect((await numbered(answer, options)).ids).toEqual([1, 2]);
  });

  test('a has_next element without text does not end them', async () => {
    const answer = (n) => html(n < 3 ? `<li day="2020-01-15">${n}</li><a class="next"></a>` : 'No more');
    const options = { format: 'html', records: 'li', map: { id: '.', day: '@day' }, pagination: { has_next: '.next' } };
    expect((await numbered(answer, options)).ids).toEqual([1, 2]);
  });

  test('pages that grow on the way are read again', async () => {
    let asked = 0;
    const result = await numbered((n) => {
      const size = asked++ === 0 ? 5 : 10;
      return json({ data: slice((n - 1) * size, size) });
    });
    expect(result).toMatchObject({ ids: range(25), warnings: [{ code: 'page_size_drift' }] });
  });

  test('a step that is wider than the pages is a cut', async () => {
    const result = await numbered((n) => json({ data: slice(n, 5) }), { pagination: { start: 0, step: 10 } });
    expect(result.cut).toMatch(/type: offset/);
  });
});

describe('offsets', () => {
  test('follow the rows received', async () => {
    const result = await numbered((n) => json({ data: slice(n, 7) }), { pagination: { type: 'offset', step: 10 } });
    expect(result).toMatchObject({ ids: range(25), warnings: [{ code: 'page_size_drift' }] });
  });

  test('skip nothing for a promoted row', async () => {
    const answer = (n) => json({ data: n < 25 ? [...items(1, 99), ...slice(n)] : [] });
    const { ids } = await numbered(answer, { pagination: { type: 'offset', step: 10 } });
    expect(ids.filter((id) => id !== 99)).toEqual(range(25));
  });
});

describe('cursors', () => {
  const cursors = (answer, more) =>
    collectFrom(({ query }) => answer(query.c), { query: '&c={cursor}', pagination: { next: 'next', ...more } });

  test('are encoded, left out at first, and go past an empty page with has_next', async () => {
    const pages = {
      undefined: { data: page(1), next: 'a+b=&', more: true },
      'a+b=&': { data: [], next: 7, more: true },
      7: { data: page(2), next: 'unused', more: false },
    };
    expect((await cursors((cursor) => json(pages[cursor]), { has_next: 'more' })).ids).toEqual(range(20));
  });

  test('may stay the same from page to page', async () => {
    let n = 0;
    expect((await cursors(() => json({ data: page(++n), next: 'same' }))).ids).toEqual(range(25));
  });

  test('that loop over empty pages end as a cut', async () => {
    const { end, requests } = await cursors(() => json({ data: [], next: 'same', more: true }), { has_next: 'more' });
    expect([end.kind, requests.length]).toEqual(['limit', 3]);
  });

  test('that are promised and not given fail', async () => {
    const { failure } = await cursors(() => json({ data: page(1), more: true }), { has_next: 'more' });
    expect(failure.message).toMatch(/no next cursor/);
  });

  test('that expire start the window again, twice at most', async () => {
    const expiring = (times) => (cursor) =>
      cursor && times-- > 0 ? status(404) : json({ data: page(cursor ?? 1), next: cursor ? null : 2 });
    expect(await cursors(expiring(2))).toMatchObject({ ids: range(20), failure: null, repeatedAcrossPages: 0 });
    expect(await cursors(expiring(3))).toMatchObject({ ids: range(10), end: { kind: 'failure' } });
  });
});

describe('next links', () => {
  const next = (n) => (n < 3 ? `?tags=a,b%20c&p=${n + 1}` : null);

  test('from the Link header are followed as given', async () => {
    const answer = ({ query: { p = 1 } }) =>
      json({ data: page(p) }, 200, {
        link: `</>; rel=first${next(+p) ? `, <${next(+p)}>; title="a, b"; rel="next"` : ''}`,
      });
    const { ids, requests } = await collectFrom(answer, { pagination: { type: 'next_link' } });
    expect([ids, requests[1].url]).toEqual([range(25), '/api?tags=a,b%20c&p=2']);
  });

  test('from the body continue a POST', async () => {
    const answer = ({ query: { p = 1 } }) => json({ data: page(p), next: next(+p) });
    const { requests } = await collectFrom(answer, { body: { q: 1 }, pagination: { next: 'next' } });
    expect(requests.map(({ body }) => body)).toEqual(Array(3).fill('{"q":1}'));
  });

  test('that only a script can follow are no end', async () => {
    const answer = () => json({ data: page(1), next: 'javascript:more()' });
    expect((await collectFrom(answer, { pagination: { next: 'next' } })).end.kind).toBe('failure');
  });
});
