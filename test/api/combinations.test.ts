// Features that meet each other, through the library.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exitCodeOf } from '../../src/cli/command.js';
import { openProject } from '../../src/index.js';
import { itemsAt } from '../../src/records/path.js';
import { init } from '../init/support.js';
import { project } from '../support/cli.js';
import { configOf, NOW, sourceAt } from '../support/config.js';
import { newLocation, QUICKEST } from '../support/databases.js';
import { openInProcess } from '../support/library.js';
import { json, serve } from '../support/server.js';
import { daysAgo, rowsOn, rowsOver, serveArchive } from '../sync/harness.js';

const RANGE = { from: '2020-01-01', to: '2020-01-06' };
const someRows = () => rowsOver(RANGE.from, RANGE.to, 3);
const open = async (config, env) => openInProcess(config, await newLocation(QUICKEST), env);
const later = (days) => ({ BACKFILL_NOW: new Date(NOW + days * 86_400_000).toISOString() });

test('a quota that is spent outside a run is exit 3, with the time to come back', async () => {
  const [site, moved] = [await serveArchive({ rows: someRows() }), await serveArchive({ rows: someRows() })];
  const location = await newLocation(QUICKEST);
  const first = await openInProcess(configOf(sourceAt(site.url, { total: 'total' })), location);
  await first.run(RANGE);
  await first.close();
  const http = { quota: { requests: 1, per: '1d' } };
  const dataset = await openInProcess(configOf(sourceAt(moved.url, { total: 'total', http })), location);
  await dataset.preview(RANGE);
  for (const method of ['preview', 'probe', 'run']) {
    const error = await dataset[method](RANGE).catch((thrown) => thrown);
    expect([method, exitCodeOf(error), error.message]).toEqual([method, 3, expect.stringContaining('Come back after')]);
  }
  await dataset.run({ ...RANGE, keepCoverage: true });
  for (const options of [{}, { sample: 2 }]) {
    const result = await dataset.verify(options);
    expect([result.ok, JSON.stringify(result)]).toEqual([false, expect.stringContaining('Come back after')]);
  }
  expect(moved.requests).toHaveLength(1);
});

test.each(['shared', 'worker'])('with pace: %s, the delay holds between a comparison and the run', async (pace) => {
  const [site, moved] = [await serveArchive({ rows: someRows() }), await serveArchive({ rows: someRows() })];
  const location = await newLocation(QUICKEST);
  const first = await openInProcess(configOf(sourceAt(site.url, { total: 'total' })), location);
  await first.run(RANGE);
  await first.close();
  const http = { delay: '500ms', pace };
  const dataset = await openInProcess(configOf(sourceAt(moved.url, { total: 'total', http })), location);
  await dataset.run({ ...RANGE, refetch: true });
  const pauses = moved.requests.slice(1).map(({ at }, index) => at - moved.requests[index].at);
  expect(pauses.length).toBeGreaterThan(0);
  expect(Math.min(...pauses)).toBeGreaterThan(350);
});

test('a project takes --max-requests, and its status --max-age and --partition', async () => {
  const site = await serveArchive({ rows: rowsOver(daysAgo(5), daysAgo(0), 3) });
  const source = sourceAt(site.url, { total: 'total' });
  const divided = { ...source, url_template: `${source.url_template}&s={s}`, partitions: { s: ['a', 'b'] } };
  const datasets = [configOf(source), configOf(divided, { dataset: 'parts' })];
  const database = await newLocation(QUICKEST);
  const opened = await openProject({ datasets }, { database, env: later(0) });
  onTestFinished(() => opened.close());
  expect((await opened.run({ from: '5d', maxRequests: 1 })).complete).toBe(false);
  expect(site.requests).toHaveLength(1);
  expect((await opened.run({ from: '5d' })).complete).toBe(true);
  expect((await opened.status({ maxAge: '1h' })).complete).toBe(true);
  expect(await opened.status({ partition: 's=a' })).toMatchObject({ complete: true, datasets: [{ dataset: 'parts' }] });
  await opened.close();
  const aged = await openProject({ datasets }, { database, env: later(2) });
  onTestFinished(() => aged.close());
  expect((await aged.status({ maxAge: '1h' })).datasets).toMatchObject([{ stale: true }, { stale: true }]);
});

test('a sampled day over the cap is no difference', async () => {
  const site = await serveArchive({ rows: [...someRows(), ...rowsOn('2020-01-03', 30, 100)], cap: 20 });
  const dataset = await open(configOf(sourceAt(site.url, { total: 'total', window: { row_cap: 20 } })));
  await dataset.run(RANGE);
  expect(await dataset.verify({ sample: 9 })).toMatchObject({ sample: { asked: 5, differing: [], failed: [] } });
});

test('a sample compares the rows that a filter keeps', async () => {
  const rows = someRows().map((row) => ({ ...row, kind: row.id % 2 ? 'a' : 'b' }));
  const site = await serveArchive({ rows });
  const dataset = await open(configOf(sourceAt(site.url, { records: 'data[kind=a]' })));
  await dataset.run(RANGE);
  rows[1].amount++;
  expect(await dataset.verify({ sample: 9 })).toMatchObject({ ok: true, sample: { asked: 6 } });
  rows[0].amount++;
  expect((await dataset.verify({ sample: 9 })).sample.differing).toHaveLength(1);
});

test('a condition in records that is no filter fails, and does not pass for an empty archive', async () => {
  const site = await serveArchive({ rows: someRows() });
  const dataset = await open(configOf(sourceAt(site.url, { records: '$.data[?(@.id == 1)]' })));
  const { complete, gaps } = await dataset.run(RANGE);
  expect([complete, gaps[0].reason]).toEqual([false, expect.stringContaining('no list of records')]);
  const data = [{ id: 'a==' }];
  for (const condition of ['id==a', 'id != b', 'id>=a'])
    expect(itemsAt({ data }, `data[${condition}]`)).toBeUndefined();
  expect(itemsAt({ data }, 'data[id=a==]')).toEqual(data);
});

test('a sample keeps to the time that a source covers', async () => {
  const state = { rows: rowsOver(daysAgo(8), daysAgo(0), 3) };
  const config = configOf(sourceAt((await serveArchive(state)).url, { total: 'total', covers: '10d' }));
  const location = await newLocation(QUICKEST);
  const first = await openInProcess(config, location);
  await first.run({ from: '8d' });
  await first.close();
  state.rows = state.rows.filter(({ day }) => day >= daysAgo(5));
  const { ok, sample } = await (await openInProcess(config, location, later(5))).verify({ sample: 99 });
  expect([ok, sample.differing, sample.asked > 0]).toEqual([true, [], true]);
});

test('a record that reconcile withdrew stays withdrawn through dump, restore and rekey', async () => {
  const rows = someRows();
  const twins = rows.map((row, index) => (index === 5 ? { ...row, id: 500 } : row));
  const [first, quick] = [await serveArchive({ rows }), await serveArchive({ rows: twins })];
  const sources = [sourceAt(first.url, { total: 'total' }), sourceAt(quick.url, { total: 'total', name: 'quick' })];
  const dataset = await open(configOf(sources));
  await dataset.run(RANGE);
  expect((await dataset.reconcile({ withdraw: true })).withdrawn).toBe(1);
  const file = join(project().dir, 'items.dump');
  await dataset.dump(file);
  const location = await newLocation(QUICKEST);
  const expectWithdrawn = async (from) => {
    const count = () => from.sql('select count(*) from items');
    expect(await count()).toEqual([{ count: rows.length }]);
    expect((await from.run({ ...RANGE, refetch: true })).complete).toBe(true);
    expect(await count()).toEqual([{ count: rows.length }]);
    await from.close();
  };
  const restored = await openInProcess(configOf(sources), location, later(1));
  await restored.restore(file);
  await expectWithdrawn(restored);
  const rekeyed = await openInProcess(configOf(sources, { key: ['id', 'day'] }), location, later(2));
  await rekeyed.rekey();
  await expectWithdrawn(rekeyed);
});

test('a source with an open end can be planned, previewed and sampled', async () => {
  const rows = rowsOver('2020-01-01', '2020-02-20', 3);
  const site = await serve(({ query }) => json({ data: rows.filter(({ day }) => day >= query.since).slice(0, 20) }));
  const dataset = await open(
    configOf(sourceAt(site.url, { url_template: `${site.url}/?since={from}`, window: { end: 'open' } })),
  );
  expect((await dataset.run({ ...RANGE, dryRun: true })).windows).toHaveLength(1);
  expect(await dataset.preview(RANGE)).toMatchObject({ problem: null, pages: [{ rows: 20 }] });
  expect((await dataset.run({ from: '2020-01', to: '2020-01' })).complete).toBe(true);
  expect(await dataset.verify({ ...RANGE, sample: 9 })).toMatchObject({ ok: true, sample: { asked: 6 } });
  rows[0].amount++;
  expect((await dataset.verify({ ...RANGE, sample: 9 })).sample.differing).toHaveLength(1);
});

test('init writes a config for a workbook of one sheet', async () => {
  const rows = someRows();
  const dataset = await open(configOf(sourceAt((await serveArchive({ rows })).url, { total: 'total' })));
  await dataset.run(RANGE);
  const out = join(project().dir, 'items.xlsx');
  await dataset.export({ query: 'select id, day, amount from items', out });
  const site = await serve(() => ({ status: 200, body: readFileSync(out) }));
  const { source, fetch } = await init(`${site.url}/items.xlsx`);
  expect([source.format, (await fetch()).length]).toEqual(['xlsx', rows.length]);
});
