import { expect, test } from 'vitest';
import { statusText } from '../../src/api/text/status.js';
import { summaryText } from '../../src/api/text/summary.js';
import { createPaint } from '../../src/api/text/terminal.js';
import { TotalExcess } from '../../src/coverage/total-excess.js';
import { gatherReport, gatherStatus } from '../../src/operations/report/gather.js';
import { reportPage } from '../../src/operations/report/page.js';
import { RowSet } from '../../src/sync/row-set.js';
import { configOf, sourceAt } from '../support/config.js';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { json, serve, status } from '../support/server.js';
import { archiveHarness, codesOf, harness, idsOf, rowsOn, rowsOver } from './harness.js';

const style = { paint: createPaint(false) };
const SPRING = { from: '2020-03-01', to: '2020-05-31' };

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  async function listing(answer, query, source, dataset) {
    const site = await serve(({ query }) => answer(query));
    const config = configOf(sourceAt(site.url, { url_template: `${site.url}/list?${query}`, ...source }), dataset);
    return Object.assign(harness(database(), config), { site });
  }

  test('a day over the cap names what can close it, wherever it is shown', async () => {
    const rows = [...rowsOver('2020-03-01', '2020-05-31', 3), ...rowsOn('2020-04-10', 90, 5000)];
    const items = await archiveHarness(database(), { rows, cap: 60 }, { total: 'total' });
    const summary = await items.run(SPRING);
    const found = await gatherStatus(items.session(), database());
    const texts = [
      summaryText(summary, { zone: 'UTC', elapsed: 1 }, style),
      summaryText(await items.list(), { zone: 'UTC', elapsed: null }, style),
      statusText(found, style),
      reportPage(await gatherReport(items.session(), database().db, found)),
    ];
    for (const text of texts)
      expect(text).toMatch(/window\.unit.*split_by.*--from 2020-04-10 --to 2020-04-10 --accept/s);
    expect(found.runs[0].windows).toEqual(summary.windows);
  });

  test('a catalogue cut by max_pages names that key, and a failure names none', async () => {
    const answer = ({ p }) => json({ data: rowsOn('2020-01-01', 5, p * 5) });
    const cut = await listing(answer, 'p={n}', { pagination: { max_pages: 2 } });
    expect((await cut.run()).advice).toMatchObject([
      { code: 'cut_short', keys: ['pagination.max_pages', 'partitions'] },
    ]);
    expect((await (await listing(() => status(500), 'p={n}')).run()).advice).toEqual([]);
  });

  test('a total that is always one too high stops the run early, and the key that it names works', async () => {
    const rows = rowsOver('2018-01-01', '2020-12-31', 3);
    const answer = ({ total }, data) => json({ total: total + 1, data });
    const items = await archiveHarness(database(), { rows, answer }, { total: 'total' });
    const summary = await items.run({ from: '2018', to: '2020' });
    expect(summary).toMatchObject({ complete: false, advice: [{ code: 'total_offset', keys: ['total_is'] }] });
    expect(codesOf(summary)).toEqual(['total_offset']);
    expect(summary.requests).toBeLessThan(30);
    items.config.sources[0].total_is = 'estimate';
    expect(await items.gaps()).toMatchObject({ complete: true, advice: [] });
    expect(await items.ids()).toEqual(idsOf(rows));
  });

  test('a row is unchanged once, and only if an earlier run stored it', async () => {
    const rows = rowsOver('2020-03-01', '2020-05-31', 5);
    // Rows from before the window come in two answers.
    const answer = ({ from }, data) => json({ data: [...rows.filter(({ day }) => day < from).slice(-2), ...data] });
    const items = await archiveHarness(database(), { rows, answer, cap: 70 });
    expect((await items.run(SPRING)).records).toMatchObject({ new: rows.length, unchanged: 0 });
    expect((await items.run({ ...SPRING, refetch: true })).records).toMatchObject({ new: 0, unchanged: rows.length });
  });

  test('warnings that differ in a digit are all given', async () => {
    const data = rowsOn('2020-01-01', 3, 1).map((row) => ({ ...row, Q1: 1, Q2: 2 }));
    const items = await listing(() => json({ data }), '', {}, { fields: { day: 'date', q1: 'number', q2: 'number' } });
    expect((await items.run()).warnings.map(({ message }) => /q\d/.exec(message)[0])).toEqual(['q1', 'q2']);
  });

  test('unreadable values are counted over the run, each row once', async () => {
    const rows = rowsOver('2020-03-01', '2020-05-31', 5).map((row) => (row.id % 9 ? row : { ...row, amount: 'tbd' }));
    const { warnings } = await (await archiveHarness(database(), { rows, cap: 70 })).run(SPRING);
    expect(warnings.filter(({ code }) => code === 'unreadable_value')).toMatchObject([
      { message: expect.stringContaining(`${Math.floor(rows.length / 9)} of ${rows.length}`) },
    ]);
  });

  test('a key collision names its partitions', async () => {
    const answer = ({ shop }) => json({ data: [{ id: 1, day: '2020-01-01', amount: shop.length }] });
    const items = await listing(answer, 'shop={shop}', { partitions: { shop: ['east', 'north'] } });
    expect((await items.run()).warnings[0].message).toMatch(/east.*north.*`key` needs shop/);
  });

  test('a later run remembers that cursors never end', async () => {
    const answer = ({ c = 1 }) => json({ data: c > 1 ? [] : rowsOn('2020-01-01', 5, 1), next: +c + 1 });
    const items = await listing(answer, 'c={cursor}', { pagination: { next: 'next' } });
    const [first, second] = [await items.run(), await items.run()];
    expect([codesOf(first), second.complete, first.requests - second.requests]).toEqual([['endless_pages'], true, 17]);
  });

  test('a feed that starts again covers only what its last reading held', async () => {
    const rows = rowsOver('2020-03-01', '2020-03-20', 3).toReversed();
    let [n, readings] = [0, 0];
    const answer = ({ c }) => {
      [n, readings] = c ? [n + 1, readings] : [1, readings + 1];
      const fails = n === (readings === 1 ? 5 : 2);
      return fails ? status(502) : json({ data: rows.slice(n * 10 - 10, n * 10), next: 'same' });
    };
    const http = { retries: 1, backoff: '1ms', delay: 0 };
    const feed = await listing(answer, 'c={cursor}', { order: 'newest_first', pagination: { next: 'next' }, http });
    const { gaps } = await feed.run({ from: '2020-03-01' });
    expect(gaps.at(-1).end.slice(0, 10) >= rows[9].day).toBe(true);
    expect(await feed.ids()).toEqual(idsOf(rows.slice(0, 10)));
  });
});

test.each([
  [
    'one too high everywhere',
    [
      [0, 90, 300, 301],
      [0, 1, 3, 4],
      [1, 2, 5, 6],
      [2, 3, 3, 4],
    ],
    1,
  ],
  [
    'one hidden row',
    [
      [0, 90, 300, 301],
      [0, 9, 30, 31],
      [0, 3, 8, 9],
      [1, 2, 5, 6],
    ],
    null,
  ],
  [
    'full days under a cap',
    [
      [0, 1, 100, 150],
      [1, 2, 100, 150],
      [2, 3, 100, 150],
    ],
    null,
  ],
  [
    'a window that agrees',
    [
      [5, 6, 2, 2],
      [0, 1, 3, 4],
      [1, 2, 5, 6],
      [2, 3, 7, 8],
    ],
    null,
  ],
  [
    'wide windows only',
    [
      [0, 30, 90, 91],
      [30, 60, 80, 81],
      [60, 90, 70, 71],
    ],
    null,
  ],
])('the steady excess of a total, with %s', (_, answers, expected) => {
  const excess = new TotalExcess();
  for (const [start, end, distinct, total] of answers)
    excess.add({ start, end }, { distinct, total, copies: 0, cut: null });
  expect(excess.steady).toBe(expected);
});

test('a row set counts each fingerprint once as it grows', () => {
  const set = new RowSet();
  for (let n = 0; n < 20_000; n++) set.add((n * 7919) % 5003);
  expect(set.count()).toBe(5003);
});
