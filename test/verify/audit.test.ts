import { range } from 'd3-array';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { verifySample } from '../../src/operations/verify/verify-sample.js';
import { verifyAgainstSources } from '../../src/operations/verify/verify-sources.js';
import { verifyTotals } from '../../src/operations/verify/verify-totals.js';
import { project } from '../support/cli.js';
import { configOf, NOW, sourceAt } from '../support/config.js';
import { hasPostgres, newLocation, QUICKEST, sharedDatabase } from '../support/databases.js';
import { openInProcess } from '../support/library.js';
import { json, serve, status } from '../support/server.js';
import { harness } from '../sync/harness.js';

const database = sharedDatabase(QUICKEST);

const DAY = 86_400_000;
const dayOf = (instant) => new Date(instant).toISOString().slice(0, 10);
const recordsOf = (from, days, first = 0) =>
  range(2 * days).map((n) => ({
    id: first + n,
    day: dayOf(Date.parse(from) + (n >> 1) * DAY),
    amount: first + n + 0.5,
  }));
const daysOf = (list) => list.map(({ start }) => start.slice(0, 10));

async function archiveOf(records) {
  const archive = { records, failsOn: null };
  const site = await serve(({ query: { from, to } }) => {
    if (from === archive.failsOn) return status(500);
    const data = archive.records.filter(({ day }) => from <= day && day <= to);
    return json({ total: data.length, data });
  });
  return Object.assign(archive, { site, source: sourceAt(site.url, { total: 'total' }) });
}

const locationAndOpener = async () => {
  const location = await newLocation(QUICKEST);
  let open = null;
  return async (config, daysLater = 0) => {
    await open?.close();
    open = await openInProcess(config, location, { BACKFILL_NOW: new Date(NOW + daysLater * DAY).toISOString() });
    return open;
  };
};
const sumOf = async (dataset) => (await dataset.sql('select sum(amount) from items'))[0].sum;

test('a sample finds a restatement, changes nothing, and repairs all of it when asked', async () => {
  const archive = await archiveOf(recordsOf('2020-01-01', 366));
  const dataset = await (await locationAndOpener())(configOf(archive.source));
  await dataset.run({ from: '2020', to: '2020' });
  const before = await sumOf(dataset);
  for (const row of archive.records.slice(0, 400)) row.amount++;

  const { ok, sample } = await dataset.verify({ sample: 4, seed: 1 });
  expect([ok, sample.asked, sample.drawn_from, await sumOf(dataset)]).toEqual([false, 4, 366, before]);
  const repaired = await dataset.verify({ sample: 4, seed: 1, repair: true });
  expect(repaired).toMatchObject({
    ok: true,
    sample: { differing: [], repaired: sample.differing, at_most: sample.at_most },
  });
  expect(await sumOf(dataset)).toBe(before + 400);
});

test('a day that fails is not a match, and counts narrow a difference to its day', async () => {
  const archive = await archiveOf(recordsOf('2020-01-01', 10));
  const dataset = await (await locationAndOpener())(configOf(archive.source));
  await dataset.run({ from: '2020-01-01', to: '2020-01-10' });
  archive.records.push({ id: 99, day: '2020-01-07', amount: 1 });
  const differences = [{ start: '2020-01-07T00:00:00.000Z', end: '2020-01-08T00:00:00.000Z', expected: 3, actual: 2 }];
  expect((await dataset.verify()).checks).toMatchObject([{ differences }]);
  const { dir, write } = project();
  write('totals.csv', 'period,expected\n2020,21\n');
  expect((await dataset.verify(`${dir}/totals.csv`)).checks).toMatchObject([{ differences }]);

  archive.failsOn = '2020-01-03';
  const { ok, sample } = await dataset.verify({ sample: 500 });
  expect([ok, sample.asked, daysOf(sample.differing), daysOf(sample.failed)]).toEqual([
    false,
    10,
    ['2020-01-07'],
    ['2020-01-03'],
  ]);
});

test.skipIf(!hasPostgres).each(['role=pg_read_all_data', 'default_transaction_read_only=on'])(
  'totals and counts are compared under %s',
  async (setting) => {
    const archive = await archiveOf(recordsOf('2020-01-01', 10));
    const location = await newLocation('server');
    await (await openInProcess(configOf(archive.source), location)).run({ from: '2020-01-01', to: '2020-01-10' });
    archive.records.push({ id: 99, day: '2020-01-07', amount: 1 });
    const { dir, write } = project();
    write('totals.csv', 'period,expected\n2020,21\n');

    const url = new URL(location);
    url.searchParams.set('options', `-c ${setting}`);
    const reader = await openInProcess(configOf(archive.source), url.href);
    const checks = [{ expected: 21, actual: 20, differences: [{ start: '2020-01-07T00:00:00.000Z' }] }];
    expect(await reader.verify(`${dir}/totals.csv`)).toMatchObject({ ok: false, checks });
    expect(await reader.verify()).toMatchObject({ ok: false, checks });
    await expect(reader.verify({ repair: true })).rejects.toThrow(/permission denied|read-only transaction/);
  },
);

test('rows that a retention has dropped, and records that are still arriving, are no difference', async () => {
  const archive = await archiveOf(recordsOf(dayOf(NOW - 24 * DAY), 24));
  const open = await locationAndOpener();
  const config = configOf(archive.source);
  await (await open(config)).run({ from: '24d' });
  archive.records.splice(0, 12);
  expect((await (await open(config, 1)).run()).warnings).toContainEqual(expect.objectContaining({ code: 'retention' }));
  archive.records.splice(0, 4);
  const dataset = await open(config, 3);
  expect((await dataset.verify()).ok).toBe(true);
  archive.records.push({ id: 999, day: dayOf(NOW - DAY), amount: 1 });
  expect(await dataset.verify({ sample: 99 })).toMatchObject({ ok: true, sample: { kept_rows: 4, arriving_rows: 1 } });
});

test('a record whose key the first source corrected is counted, listed by its twin, and stays withdrawn', async () => {
  const [first, later] = [await archiveOf(recordsOf('2020-01-01', 10)), await archiveOf(recordsOf('2020-01-01', 10))];
  later.records[5].id = 500;
  const dataset = await (await locationAndOpener())(configOf([first.source, { ...later.source, name: 'quick' }]));
  const run = () => dataset.run({ from: '2020-01-01', to: '2020-01-10', refetch: true });
  const holders = () => dataset.sql('select _source from items where id = 500');
  expect((await run()).warnings).toMatchObject([{ code: 'unmatched_records' }]);
  const records = [{ source: 'quick', key: { id: '500' }, twin: { key: { id: '5' }, differs_in: ['id'] } }];
  expect(await dataset.reconcile()).toMatchObject({ records, withdrawn: 0 });
  expect(await dataset.reconcile({ withdraw: true })).toMatchObject({ records, withdrawn: 1 });

  expect([(await run()).warnings, await holders()]).toEqual([[], []]);
  later.records[5].amount++;
  expect([(await run()).warnings, await holders()]).toEqual([[], []]);
  first.records.push(later.records[5]);
  await run();
  expect(await holders()).toEqual([{ _source: 'archive' }]);
});

test.each([
  ['null', () => null],
  ['unreadable', (id) => `about ${id} or so`],
])('a typed field that turns %s makes the run incomplete, and its rows are kept', async (_, amountOf) => {
  const archive = await archiveOf(recordsOf(dayOf(NOW - 40 * DAY), 40));
  const open = await locationAndOpener();
  const config = configOf(archive.source);
  await (await open(config)).run({ from: '40d' });
  archive.records.push(...range(1000, 1250).map((id) => ({ id, day: dayOf(NOW + 50 * DAY), amount: amountOf(id) })));
  archive.records.push(...recordsOf(dayOf(NOW), 1, 500));
  const dataset = await open(config, 51);
  const { complete, warnings } = await dataset.run();
  expect([complete, warnings.map(({ code }) => code).sort()]).toEqual([false, ['field_unusable', 'schema_drift']]);
  expect(await dataset.sql('select count(*) from items')).toEqual([{ count: archive.records.length }]);
});

test('verify reads the list of streams a few times, however many partitions there are', async () => {
  const records = recordsOf('2020-01-01', 1);
  const site = await serve(({ query: { from, to, shop } }) => {
    const data = records.filter(({ day }) => from <= day && day <= to).map((row) => ({ ...row, shop }));
    return json({ total: data.length, data });
  });
  const url_template = `${site.url}/api?from={from}&to={to}&shop={shop}`;
  const source = sourceAt(site.url, { url_template, total: 'total', partitions: { shop: range(12).map(String) } });
  const items = harness(database(), configOf(source, { key: ['shop', 'id'], fields: { shop: 'text' } }));
  await items.run({ from: '2020-01-01', to: '2020-01-01' });
  const { dir, write } = project();
  write('totals.csv', 'period,expected\n2020,25\n');

  const queries = vi.spyOn(pg.Client.prototype, 'query');
  onTestFinished(() => queries.mockRestore());
  for (const [verify, ok] of [
    [() => verifySample(items.session(), { sample: 2 }), true],
    [() => verifyAgainstSources(items.session(), {}), true],
    [() => verifyTotals(database(), items.session(), `${dir}/totals.csv`), false],
  ]) {
    queries.mockClear();
    expect((await verify()).ok).toBe(ok);
    const reads = queries.mock.calls.filter(([query]) => (query.text ?? query).includes("'streams', array("));
    expect.soft(reads.length).toBeGreaterThan(0);
    expect.soft(reads.length).toBeLessThan(12);
  }
});
