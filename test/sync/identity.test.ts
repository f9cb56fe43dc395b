import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { changedParts, fingerprintOf, storable } from '../../src/config/fingerprint.js';
import { rekey } from '../../src/operations/rekey/rekey.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { json, serve } from '../support/server.js';
import {
  archiveHarness,
  codesOf,
  daysAgo,
  harness,
  idsOf,
  plusDays,
  rowsOver,
  serveArchive,
  TODAY,
} from './harness.js';

const database = sharedDatabase(hasPostgres ? 'server' : 'embedded');
const archive = (...args) => archiveHarness(database(), ...args);
const ALL = { from: daysAgo(100) };
const recent = (firstId = 1) => rowsOver(ALL.from, TODAY, 3, firstId);
const select = async (text) => (await sql.raw(text).execute(database().db)).rows;

function fingerprint(source, env = {}) {
  const dataset = datasetOf(configOf(sourceAt('http://127.0.0.1', source)), env);
  return storable(fingerprintOf(dataset, dataset.sources[0]));
}
const asking = (query) => ({ url_template: `http://127.0.0.1/api?from={from}&to={to}&${query}` });
const headers = (headers) => ({ http: { headers } });

test.each([
  [{ records: 'data[kind=a]' }, { records: 'data' }, ['records']],
  [{ sheet: '2023' }, { sheet: '*' }, ['sheet']],
  [{}, { sheet: '*' }, ['sheet']],
  [{}, { window: { end: 'exclusive' } }, ['window.end']],
  [{}, { timezone: 'Asia/Tokyo' }, ['timezone']],
  [headers({ 'X-Region': 'north' }), headers({ 'X-Region': 'south' }), ['http.headers']],
  [asking('p={n}'), { ...asking('p={n}'), pagination: { start: 0 } }, ['pagination']],
  [asking('session=2019'), asking('session=2020'), ['request']],
  [asking('p={n}'), { ...asking('p={n}'), pagination: { max_pages: 5000 } }, []],
  [asking('api_key=one'), asking('api_key=two'), []],
  [{ body: { q: 'a', password: 'one' } }, { body: { password: 'two', q: 'a' } }, []],
  [headers({ 'X-Api-Key': 'one' }), headers({ 'X-Api-Key': 'two', 'User-Agent': 'me', Cookie: 'a=b' }), []],
  [{}, { window: { max: '7d', row_cap: 100 }, lookback: '3d' }, []],
])('from %j to %j the fingerprint changes in %j', (before, after, parts) => {
  expect(changedParts(fingerprint(before), fingerprint(after))).toEqual(parts);
});

test('a variable is part of the fingerprint unless it is a credential', () => {
  const under = (env) => fingerprint(asking('q=${TOPIC}&k=${MY_TOKEN}'), { TOPIC: 'a', MY_TOKEN: 'one', ...env });
  expect(under({ MY_TOKEN: 'a9f8e7d6c5b4a3f2e1d0' })).toEqual(under({}));
  expect(changedParts(under({}), under({ TOPIC: 'b' }))).toEqual(['request']);
});

test('a mirror keeps the coverage, and a host with other records withdraws none', async () => {
  const rows = recent();
  const items = await archive({ rows }, {}, { lookback: 0 });
  await items.run(ALL);
  const moveTo = async (state) => (items.config.sources = [sourceAt((await serveArchive(state)).url)]);
  await moveTo({ rows });
  const moved = await items.run({ ...ALL, to: daysAgo(1) });
  expect(moved).toMatchObject({ complete: true, requests: 3, records: { unchanged: 0 } });

  const others = recent(5000);
  await moveTo({ rows: others });
  await expect(items.run()).rejects.toThrow(/\(host\) and gives other rows/);
  expect(codesOf(await items.run({ ...ALL, allowWithdrawals: true }))).toEqual(['earlier_query']);
  expect(await items.run({ ...ALL, refetch: true, allowWithdrawals: true })).toMatchObject({ complete: true });
  expect(await items.ids()).toEqual(idsOf([...rows, ...others]));
});

test("a narrower query keeps the other's rows, and amends and withdraws its own", async () => {
  const rows = rowsOver(ALL.from, TODAY, 10);
  const answer = ({ odd }, some) => json({ data: some.filter(({ id }) => !odd || id % 2) });
  const items = await archive({ rows, answer }, { window: { max: '30d' } });
  await items.run(ALL);
  items.config.sources[0].url_template += '&odd=1';
  rows[0].day = daysAgo(5);
  expect((await items.run(ALL)).records).toMatchObject({ new: 0, amended: 1, withdrawn: 0 });
  rows.splice(100, 1);
  expect((await items.run({ ...ALL, refetch: true })).records).toMatchObject({ withdrawn: 1 });
  expect(await items.ids()).toEqual(idsOf(rows));
});

test('a catalogue under another query withdraws nothing', async () => {
  const rows = recent().slice(0, 40);
  const site = await serve(({ query }) => json({ data: rows.slice(Number(query.skip)) }));
  const listing = (skip) => [sourceAt(site.url, { url_template: `${site.url}/all?skip=${skip}` })];
  const items = harness(database(), configOf(listing(0)));
  await items.run();
  items.config.sources = listing(3);
  await items.run();
  await items.run();
  expect(await items.ids()).toEqual(idsOf(rows));
});

test('a renamed source keeps its rows and its coverage', async () => {
  const items = await archive({ rows: recent() });
  await items.run(ALL);
  items.config.sources[0].name = 'main';
  expect((await items.list()).gaps).toEqual([]);
  expect(await items.run()).toMatchObject({ records: { new: 0, amended: 0, withdrawn: 0 } });
  expect((await items.run({ ...ALL, to: daysAgo(60) })).requests).toBe(0);
});

test.each([3, -10])('a `time` that is %i days from the filtered field withdraws no live row', async (shift) => {
  const rows = recent().map((row) => ({ ...row, due: plusDays(row.day, shift) }));
  const items = await archive({ rows }, { window: { max: '45d' } }, { fields: { due: 'date' }, lookback: '20d' });
  await items.run(ALL);
  items.config.time = 'due';
  for (const options of [{}, {}, { ...ALL, refetch: true }]) {
    items.passDays(1);
    await items.run({ ...options, allowWithdrawals: true });
    expect(await items.ids()).toEqual(idsOf(rows));
  }
});

test('undoing a rekey brings back the rows that it merged, and those that came as equal since', async () => {
  const rows = recent();
  const items = await archive({ rows }, {}, { lookback: 0 });
  await items.run({ ...ALL, to: daysAgo(50) });
  const [fine, stored] = [items.config, await items.ids()];
  const rekeyTo = (config) => {
    items.config = config;
    return rekey(database(), items.session().dataset, items.session().clock);
  };
  await rekeyTo({
    ...fine,
    key: ['day'],
    fields: { day: 'date' },
    sources: [{ ...fine.sources[0], map: { day: 'day' } }],
  });
  await items.run();
  await rekeyTo(fine);
  expect(await items.ids()).toEqual(expect.arrayContaining(stored));
  await items.run();
  expect(await items.ids()).toEqual(idsOf(rows));
});

test('stamps and ranges recover from a run under a clock that is a year ahead', async () => {
  const rows = recent();
  const items = await archive({ rows });
  await items.run(ALL);
  const { name } = items.session().dataset;
  rows[rows.length - 1].amount = -1;
  rows.push({ id: 9000, day: TODAY, amount: 1 });
  items.passDays(365);
  await items.run();
  const own = `dataset = (select id from backfill_store.datasets where name = '${name}')`;
  await select(`insert into backfill_store.watch_positions (dataset, stamp, version)
    select id, clock, 0 from backfill_store.datasets where name = '${name}'`);
  items.passDays(-363);
  rows.push({ id: 9001, day: plusDays(TODAY, 1), amount: 1 });
  expect(codesOf(await items.run())).toContain('clock_corrected');
  expect(idsOf(await items.records({ asOf: plusDays(TODAY, 2) }))).toEqual(idsOf(rows));
  expect(await items.records({ changesSince: plusDays(TODAY, 3) })).toEqual([]);
  expect(Date.parse((await items.list()).range.end)).toBeLessThanOrEqual(items.now());
  const unseen = await select(`select id::int from backfill.${name}
    where _first_seen > (select stamp from backfill_store.watch_positions where ${own})`);
  expect(unseen).toEqual([{ id: 9001 }]);
});

test('a clock that is behind is refused, and changes nothing', async () => {
  const items = await archive({ rows: recent() });
  await items.run(ALL);
  const state = () => select(`select * from backfill_store.datasets where name = '${items.session().dataset.name}'`);
  const before = await state();
  items.passDays(-30);
  await expect(items.run()).rejects.toThrow(/The clock says .* it has records up to/);
  expect(await state()).toEqual(before);
  items.passDays(29.5);
  expect(codesOf(await items.run())).not.toContain('clock_corrected');
});
