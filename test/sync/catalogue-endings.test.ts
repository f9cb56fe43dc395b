import { expect, test, vi } from 'vitest';
import { acceptGaps } from '../../src/operations/gaps/gaps.js';
import { runDataset } from '../../src/sync/run.js';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { html, json, serve, status } from '../support/server.js';
import { daysAgo, harness, idsOf, rowsOn } from './harness.js';

const database = sharedDatabase(hasPostgres ? 'server' : 'embedded');
const products = (count) => Array.from({ length: count }, (_, n) => ({ id: n + 1 }));

async function catalogue(answer, source, position = 'page={n}') {
  const site = await serve(({ query, path }) => answer({ ...query, path }));
  const url_template = `${site.url}/list?${position}`;
  const shop = harness(database(), configOf(sourceAt(site.url, { url_template, ...source }), { time: undefined }));
  return Object.assign(shop, { site, accept: () => acceptGaps(shop.session(), {}, 'as it is') });
}

/** Ten rows a page inside the site's menus, and then `ending`. */
async function htmlShop(count) {
  const state = { rows: products(count), ending: 'No more results' };
  const page = ({ page }) => {
    const items = state.rows.slice((page - 1) * 10, page * 10).map(({ id }) => `<li data-id="${id}">item</li>`);
    const menu = 'Home Shop Offers Basket Account Help Contact About Terms Privacy Jobs Press';
    return html(`<nav>${menu}</nav><main>${items.join('') || `<p>${state.ending}</p>`}</main>`);
  };
  return { state, shop: await catalogue(page, { format: 'html', records: 'li', map: { id: '@data-id' } }) };
}

test('an ending unlike the last one withdraws nothing until its gap is accepted', async () => {
  const { state, shop } = await htmlShop(43);
  await shop.run();
  Object.assign(state, { rows: products(40), ending: 'Wegen Wartungsarbeiten geschlossen' });
  for (const _ of [1, 2])
    expect(await shop.run()).toMatchObject({ gaps: [{ outcome: 'failed' }], records: { withdrawn: 0 } });
  await shop.accept();
  expect(await shop.run()).toMatchObject({ complete: true, accepted: [], records: { withdrawn: 3 } });
});

test('a maintenance page that once hid nothing does not become the known ending', async () => {
  const { state, shop } = await htmlShop(43);
  await shop.run();
  state.ending = 'Wegen Wartungsarbeiten geschlossen';
  await shop.run();
  state.rows = products(40);
  expect(await shop.run()).toMatchObject({ gaps: [{ outcome: 'failed' }], records: { withdrawn: 0 } });
});

test.each([
  ['the same ending after a full page', 40, 'No more results', 3],
  ['another ending after a short page', 42, 'Nothing here', 1],
  ['another ending that loses no row', 50, 'Nothing here', 0],
])('%s is believed', async (_, count, ending, withdrawn) => {
  const { state, shop } = await htmlShop(43);
  await shop.run();
  Object.assign(state, { rows: products(count), ending });
  expect(await shop.run()).toMatchObject({ complete: true, records: { withdrawn } });
});

test.each([
  ['page={n}', {}],
  ['offset={n}', { pagination: { type: 'offset' } }],
])('a refusal after a round number of rows by %s is a gap, whose acceptance holds', async (position, source) => {
  const rows = products(230);
  const answer = ({ page, offset }) => {
    const first = page ? (page - 1) * 50 : Number(offset);
    return first + 50 > 150 ? status(400) : json({ data: rows.slice(first, first + 50) });
  };
  const shop = await catalogue(answer, source, position);
  expect((await shop.run()).gaps).toMatchObject([{ reason: expect.stringContaining('150 rows') }]);
  await shop.accept();
  rows.unshift({ id: 0 });
  rows[5].amount = 7;
  expect(await shop.run()).toMatchObject({ complete: true, records: { new: 1, amended: 1, withdrawn: 0 } });
});

test('a catalogue that goes blank is not believed for having had rows earlier in the run', async () => {
  const answers = [products(8), products(7)];
  const shop = await catalogue(() => json({ data: answers.shift() ?? [] }), {}, 'all');
  await shop.run();
  expect(await shop.run()).toMatchObject({ complete: false, records: { withdrawn: 0 } });
});

test.each([1, 3])('%i rows that are deleted between two offsets hide no other', async (deleted) => {
  const rows = products(47);
  let requests = 0;
  const answer = ({ offset }) => {
    if (++requests === 3) rows.splice(4, deleted);
    return json({ data: rows.slice(Number(offset), Number(offset) + 10) });
  };
  const shop = await catalogue(answer, { pagination: { type: 'offset' } }, 'offset={n}');
  expect((await shop.run()).complete).toBe(true);
  expect(await shop.ids()).toEqual(idsOf(products(47)));
});

test.each([
  ['refuses', (offset) => offset % 10 && status(422)],
  ['rounds down', () => null],
])('a source that %s other offsets than those of its pages is asked for them once', async (_, refusal) => {
  const rows = products(35);
  const answer = ({ offset }) =>
    refusal(offset) || json({ data: rows.slice(offset - (offset % 10)).slice(0, 10), more: offset < 30 });
  const shop = await catalogue(answer, { pagination: { type: 'offset', has_next: 'more' } }, 'offset={n}');
  expect(await shop.run()).toMatchObject({ complete: true, requests: 5, records: { new: 35 } });
  expect(await shop.run()).toMatchObject({ complete: true, requests: 4 });
});

test("a row that is deleted between an archive's numbered pages of recent time hides no other", async () => {
  const day = daysAgo(3);
  const rows = rowsOn(day, 27, 1);
  const site = await serve(({ query: { from, to, page } }) => {
    if (page === '2' && rows.length === 27) rows.shift();
    return json({ data: from <= day && day <= to ? rows.slice((page - 1) * 10, page * 10) : [] });
  });
  const url_template = `${site.url}/api?from={from}&to={to}&page={n}`;
  const items = harness(database(), configOf(sourceAt(site.url, { url_template })));
  await items.run({ from: day, to: day });
  expect(await items.ids()).toEqual(idsOf(rows));
});

async function withDetails(detailPage, detail) {
  const answer = (query) => (query.path === '/list' ? json({ data: products(2) }) : detailPage(query));
  return catalogue(answer, { detail: { url_template: '/item/{id}', map: { notes: 'notes' }, ...detail } }, 'all');
}
const notesOf = async (shop) => (await shop.records()).map(({ notes }) => notes);
const notesPage = ({ page = '1' }) =>
  page > 2
    ? status(404)
    : json({ notes: [`${page}a`, `${page}b`], next: page < 2 ? '?page=2' : null, token: page < 2 ? 2 : null });

test('a detail page that names a next page is a gap that names the key', async () => {
  const shop = await withDetails(notesPage);
  expect((await shop.run()).gaps).toMatchObject([{ reason: expect.stringContaining('detail.pagination') }]);
});

test.each([
  ['links', { pagination: { next: 'next' } }],
  ['numbers', { url_template: '/item/{id}?page={n}', pagination: {} }],
  ['cursors', { url_template: '/item/{id}?page={cursor}', pagination: { next: 'token' } }],
])('the lists of detail pages are joined by %s', async (_, detail) => {
  const shop = await withDetails(notesPage, detail);
  expect((await shop.run()).complete).toBe(true);
  expect(await notesOf(shop)).toEqual(Array(2).fill(['1a', '1b', '2a', '2b']));
});

test('a refetch reads detail pages again, and an update does not', async () => {
  let notes = 'old';
  const shop = await withDetails(() => json({ notes, next: '/item/3' }));
  await shop.run();
  notes = 'new';
  await shop.run();
  expect(await notesOf(shop)).toEqual(['old', 'old']);
  await shop.run({ refetch: true });
  expect(await notesOf(shop)).toEqual(['new', 'new']);
});

test('the endings of partitions that are read again to be sure are all kept, and written together', async () => {
  const shops = Array.from({ length: 12 }, (_, n) => `s${n}`);
  const readings = new Map();
  // Each shop loses a row from one reading to the next, until it has five.
  const answer = ({ shop, page }) => {
    if (page !== '1') return json({ data: [] });
    readings.set(shop, (readings.get(shop) ?? 0) + 1);
    const rows = products(Math.max(5, 8 - readings.get(shop)));
    return json({ data: rows.map(({ id }) => ({ id: 100 * shops.indexOf(shop) + id })) });
  };
  const source = { partitions: { shop: shops }, pagination: { type: 'page' }, http: { delay: 0, concurrency: 4 } };
  const all = await catalogue(answer, source, 'shop={shop}&page={n}');
  await all.run();
  const session = all.session();
  const writes = vi.spyOn(session.store, 'remember');
  await runDataset(session, { allowWithdrawals: true });
  const { endings } = (await session.store.sourceState(session.dataset.sources[0])).learned;
  expect(Object.values(endings).map(({ known }) => known.rows)).toEqual(shops.map(() => 5));
  expect(writes.mock.calls.length).toBeLessThanOrEqual(3);
});
