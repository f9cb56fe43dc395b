import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { answer, STATIONS } from '../../fixtures/sites/stations.mjs';
import { openProject } from '../../src/index.js';
import { project } from '../support/cli.js';
import { NOW } from '../support/config.js';
import { hasPostgres, newLocation, QUICKEST } from '../support/databases.js';
import { written } from '../support/library.js';
import { json, serve, status } from '../support/server.js';

const EXAMPLE = 'examples/project.yaml';
const example = () => parse(readFileSync(EXAMPLE, 'utf8'));
const RANGE = { from: '2026-06' };
const COUNTS = 'select station, count(*)::int as days from readings group by 1 order by 1';

async function setUp() {
  const stations = [...STATIONS];
  const site = await serve(({ url }) => {
    const body = answer(new URL(url, site.url), stations);
    return body ? json(body) : status(404);
  });
  const database = await newLocation(QUICKEST);
  async function open(config, env = {}) {
    const base = { SITE: site.url, BACKFILL_NOW: new Date(NOW).toISOString() };
    const opened = await openProject(config, { database, env: { ...base, ...env } });
    onTestFinished(() => opened.close());
    return opened;
  }
  return { site, stations, database, open };
}

const verdicts = ({ datasets }) => datasets.map(({ dataset, complete }) => [dataset, complete]);

test('the example loads a parent and its child, and both can be read with no config', async () => {
  const { open } = await setUp();
  const opened = await open(EXAMPLE);
  expect(verdicts(await opened.run({ from: '2025', to: '2025' }))).toEqual([
    ['stations', true],
    ['readings', true],
  ]);
  const days = { HILL: 365, MOOR: 31, PIER: 90 };
  expect(await opened.sql(COUNTS)).toEqual(Object.entries(days).map(([station, days]) => ({ station, days })));
  expect(await written((write) => opened.status({ write }))).toMatch(/stations[\s\S]*readings/);
  expect(() => opened.dataset()).toThrow('--dataset: stations, readings');
  const read = async (from) => [
    (await from.status()).datasets.map(({ complete, records, gaps, range }) => ({ complete, records, gaps, range })),
    await written((write) => from.dataset('readings').export({ write })),
  ];
  const withConfig = await read(opened);
  await opened.close();

  const stored = await open(undefined);
  expect(await read(stored)).toEqual(withConfig);
  await expect(stored.run()).rejects.toThrow('There is no backfill.yaml');
});

test('a dataset that lacks its secret stops no other, and can be read', async () => {
  const { open } = await setUp();
  const config = example();
  const [list] = config.datasets[0].sources;
  const locked = { ...list, url_template: `${list.url_template}?shelf=\${SECRET}` };
  const broken = { ...list, url_template: `${list.url_template}/none` };
  config.datasets = Object.entries({ locked, broken, list }).map(([dataset, source]) => ({
    ...config.datasets[0],
    dataset,
    sources: [source],
  }));
  const first = await open(config, { SECRET: 'top' });
  await first.run({ dataset: 'locked' });
  await first.close();

  const opened = await open(config);
  const { complete, datasets } = await opened.run();
  expect([complete, ...datasets.map((each) => each.complete)]).toEqual([false, false, false, true]);
  expect(datasets[0].error).toContain('SECRET is not set');
  expect(datasets[1].repair).toEqual(['backfill gaps --dataset broken']);
  expect(await opened.dataset('locked').status()).toMatchObject({ complete: true, records: 3 });
  expect((await opened.dataset('locked').run({ dryRun: true })).windows).toHaveLength(1);
  await expect(opened.status({ dataset: 'lockd' })).rejects.toThrow('Did you mean `locked`');
  await expect(opened.run({ dataset: ['broken', 'list'], from: 'soon' })).rejects.toThrow('--from');
});

test('one budget spans the project, and the dataset that went without is first the next time', async () => {
  const { open, site } = await setUp();
  const config = example();
  const [, readings] = config.datasets;
  config.datasets = ['HILL', 'MOOR'].map((station) => ({
    ...readings,
    dataset: station.toLowerCase(),
    sources: [{ ...readings.sources[0], partitions: { station: [station] } }],
  }));
  const opened = await open(config);
  for (let runs = 0; runs < 2; runs++) await opened.run({ ...RANGE, maxRequests: 1 });
  expect(site.requests.map(({ path }) => path.split('/')[2])).toEqual(['HILL', 'MOOR']);
});

test("a watch names each record's dataset", async () => {
  const { open, stations } = await setUp();
  const opened = await open(EXAMPLE);
  await opened.run(RANGE);
  const watch = () => written((write) => opened.watch({ cycles: 1, write }));
  await watch();
  stations.push({ code: 'DALE', opened: '2026-06-10', closed: null });
  expect(JSON.parse((await watch()).split('\n')[0])).toMatchObject({ code: 'DALE', _dataset: 'stations' });
});

test.skipIf(!hasPostgres)("a worker follows the partitions of a project's parent", async () => {
  const { open, stations } = await setUp();
  const [opened, worker] = [await open(EXAMPLE), await open(EXAMPLE)];
  const working = worker.worker().catch((error) => error);
  expect((await opened.run({ ...RANGE, distributed: true })).complete).toBe(true);
  stations.push({ code: 'DALE', opened: '2026-06-10', closed: null });
  expect((await opened.run({ distributed: true })).complete).toBe(true);
  expect(await opened.sql(COUNTS)).toContainEqual({ station: 'DALE', days: 6 });
  await worker.close();
  expect((await working).message).toContain('closed');
});

test('a dump of 1.0.0 is restored and read with no config', async () => {
  const { open } = await setUp();
  const empty = await open(undefined);
  const { dataset } = await empty.restore('fixtures/stored/1.0.0/trades.dump');
  await empty.close();
  const opened = (await open(undefined)).dataset();
  const found = await opened.status();
  const [{ count }] = await opened.sql(`select count(*)::int from ${dataset}`);
  expect([found.records, found.complete, found.sources[0].kind]).toEqual([count, false, 'archive']);
  expect((await opened.export({ write() {} })).records).toBe(count);
});

test('the command prints one JSON result for a project, and logs JSON lines', async () => {
  const { site, database } = await setUp();
  const cli = project(example(), { SITE: site.url, BACKFILL_DATABASE_URL: database });
  const { stdout, stderr } = await cli.run('--json --verbose --log-format json', 2);
  expect(verdicts(JSON.parse(stdout))).toEqual([
    ['stations', true],
    ['readings', false],
  ]);
  const lines = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.every(({ time, level, message }) => Date.parse(time) && level && message)).toBe(true);
  expect(lines.at(-1)).toMatchObject({ level: 'error', message: expect.stringContaining('--dataset readings') });
  await cli.run('status --dataset stations --html report.html');
  expect(cli.read('report.html')).toContain('stations');
});

test('a schedule that is longer than a timer can wait is refused', async () => {
  const { open } = await setUp();
  const repeating = (await open(example())).repeat(async () => {}, { every: '30d', cycles: 2 });
  await expect(repeating).rejects.toThrow('up to 21d');
});
