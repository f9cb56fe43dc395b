import { expect, test } from 'vitest';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { json, serve } from '../support/server.js';
import { codesOf, daysAgo, harness, idsOf } from './harness.js';

const MINUTE = 60_000;
const database = sharedDatabase(hasPostgres ? 'server' : 'embedded');

const PAGING = {
  offset: ['offset={n}', { type: 'offset' }],
  page: ['page={n}', { type: 'page' }],
  cursor: ['offset={cursor}', { next: 'next' }],
};

/** A search of ten ads a page. `post` adds ads a second apart, from that many minutes after now. */
async function search({ paging = 'offset', keywords = ['bike'], lookback = 'auto', type = 'timestamp' } = {}) {
  const board = { ads: [], isBlank: false };
  const site = await serve(({ query: { keyword, page, offset } }) => {
    const hits = board.ads.filter(({ title }) => !board.isBlank && title.includes(keyword));
    const first = page ? (page - 1) * 10 : Number(offset ?? 0);
    const data = hits.sort((a, b) => b.at.localeCompare(a.at)).slice(first, first + 10);
    return json({ total: hits.length, data, next: first + 10 < hits.length ? first + 10 : null });
  });
  const [position, pagination] = PAGING[paging];
  const source = {
    url_template: `${site.url}/search?keyword={keyword}&${position}`,
    order: 'newest_first',
    partitions: { keyword: keywords },
    total: 'total',
    pagination,
    lookback,
  };
  const feed = harness(database(), configOf(sourceAt(site.url, source), { time: 'at', fields: { at: type } }));
  let posted = 0;
  const post = (count, minutes, title = 'bike') => {
    const start = Math.floor(feed.now() / MINUTE + minutes) * MINUTE;
    for (let n = 0; n < count; n++)
      board.ads.push({ id: ++posted, title, at: new Date(start + n * 1000).toISOString() });
  };
  const update = () => {
    feed.pass(10 * MINUTE);
    return feed.run();
  };
  return { board, feed, post, update };
}

test('an ad that is edited and then found by a second keyword is one record', async () => {
  const { board, feed, post, update } = await search({ keywords: ['bike', 'scooter'] });
  post(1, -60);
  post(12, -30);
  post(2, -90, 'scooter');
  await feed.run();
  board.ads[0].title = 'bike or scooter';
  expect((await update()).records).toMatchObject({ new: 0, amended: 1 });
  expect(await feed.ids()).toEqual(idsOf(board.ads));
});

test('a cached version with an older time does not replace the one that followed it', async () => {
  const { board, feed, post, update } = await search();
  post(3, -30);
  await feed.run();
  const cached = structuredClone(board.ads);
  Object.assign(board.ads[0], { title: 'bike, cheaper', at: new Date(feed.now() + MINUTE).toISOString() });
  await update();
  board.ads = cached;
  expect((await update()).records).toMatchObject({ new: 0, amended: 0 });
  expect((await feed.records()).map(({ title }) => title)).toContain('bike, cheaper');
});

test.each([
  ['auto', 24],
  ['1h', 24],
  [0, 18],
])('with a lookback of %s, %i ads are stored after some showed late', async (lookback, stored) => {
  const { feed, post, update } = await search({ lookback });
  post(8, -30);
  await feed.run();
  post(12, -5);
  post(4, 3);
  expect((await update()).complete).toBe(true);
  expect(await feed.ids()).toHaveLength(stored);
});

test('under auto, a quiet update asks for one page', async () => {
  const { feed, post, update } = await search();
  post(35, -30);
  await feed.run();
  expect(await update()).toMatchObject({ complete: true, requests: 1 });
});

test.each([
  ['offset', 2],
  ['page', 3],
  ['cursor', 6],
])('quiet updates by %s close the gap of a burst, with at most %i requests each', async (paging, most) => {
  const { board, feed, post, update } = await search({ paging });
  post(4, -30);
  await feed.run();
  post(43, 2);
  let summary = await update();
  expect(summary).toMatchObject({ complete: false, requests: 2 });
  for (let n = 0; n < 8 && !summary.complete; n++) {
    summary = await update();
    expect(summary.requests).toBeLessThanOrEqual(most);
  }
  expect(summary.complete).toBe(true);
  expect(await feed.ids()).toEqual(idsOf(board.ads));
});

test('ads that were deleted above a gap do not make an update skip its top', async () => {
  const { board, feed, post, update } = await search();
  post(4, -30);
  await feed.run();
  post(50, 2);
  for (let n = 0; n < 3; n++) await update();
  const deleted = board.ads.splice(-8);
  for (let n = 0; n < 8; n++) await update();
  expect(await feed.ids()).toEqual(idsOf([...board.ads, ...deleted]));
});

test.each([0, 5])('a total of 0 after %i ads is no failure, and what shows later is not skipped', async (before) => {
  const { board, feed, post, update } = await search({ lookback: 0 });
  post(before, -30);
  expect((await feed.run()).complete).toBe(true);
  post(35, 2);
  board.isBlank = true;
  expect((await update()).complete).toBe(true);
  board.isBlank = false;
  expect((await update()).complete).toBe(false);
  expect((await feed.gaps()).complete).toBe(true);
  expect(await feed.ids()).toEqual(idsOf(board.ads));
});

test('the blank readings of a feed are folded, and all are taken back when it has rows again', async () => {
  const { board, feed, post, update } = await search({ lookback: 0 });
  post(5, -30);
  await feed.run();
  post(35, 2);
  board.isBlank = true;
  for (let n = 0; n < 18; n++) await update();
  const { store, dataset } = feed.session();
  expect([...(await store.ledgers(dataset.sources[0])).values()].flat().length).toBeLessThan(11);
  board.isBlank = false;
  expect((await update()).complete).toBe(false);
  expect((await feed.gaps()).complete).toBe(true);
  expect(await feed.ids()).toEqual(idsOf(board.ads));
});

test('a first update does not cover its oldest, partial day, and says how to fetch the rest', async () => {
  const { board, feed } = await search({ type: 'date' });
  board.ads = Array.from({ length: 39 }, (_, id) => ({ id, title: 'bike', at: daysAgo(1 + Math.floor(id / 13)) }));
  const summary = await feed.run();
  expect(summary).toMatchObject({ complete: true, range: { start: `${daysAgo(1)}T00:00:00.000Z` } });
  expect(codesOf(summary)).toEqual(['older_records']);
  await feed.run({ from: daysAgo(2) });
  expect(await feed.ids()).toEqual(expect.arrayContaining(idsOf(board.ads.slice(0, 26))));
});
