import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { init, openDataset, UsageError } from '../../src/index.js';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, QUICKEST } from '../support/databases.js';
import { smallArchive } from '../support/small-archive.js';

const YEAR = { from: '2020', to: '2020' };
const target = { config: 'my items.yaml', database: 'postgres://me:secret@db/x' };
const FLAGS = "--config 'my items.yaml' --database postgres://me@db/x";

async function open(config, options = {}) {
  const dataset = await openDataset(config, { database: join(project().dir, 'db'), env: {}, ...options });
  onTestFinished(() => dataset.close());
  return dataset;
}

test('a dataset is fetched, read, dumped, dropped and restored through its methods', async () => {
  const archive = await smallArchive(null);
  const dataset = await open(configOf(sourceAt(archive.url, { total: 'total' })), {
    database: await newLocation(QUICKEST),
  });
  const { dir } = project();
  expect((await dataset.run({ ...YEAR, dryRun: true })).windows.length).toBeGreaterThan(0);
  expect((await dataset.preview({ from: '2020-03-01', to: '2020-03-02' })).problem).toBe(null);
  const count = (await dataset.run(YEAR)).records.new;
  expect(count).toBeGreaterThan(0);

  expect(await dataset.status({ html: join(dir, 'report.html') })).toMatchObject({ complete: true, records: count });
  expect(readFileSync(join(dir, 'report.html'), 'utf8')).toContain('Current records');
  expect(await dataset.sql('select count(*) as n, 9007199254740993 as big from items')).toEqual([
    { n: count, big: '9007199254740993' },
  ]);
  const out = join(dir, 'items.jsonl');
  expect(await dataset.export({ out })).toEqual({ dataset: 'items', records: count, missing: [] });
  expect(readFileSync(out, 'utf8').trimEnd().split('\n')).toHaveLength(count);
  expect((await dataset.rekey({ dryRun: true })).records).toEqual({ before: count, after: count });
  expect((await dataset.lag()).sources).toHaveLength(1);
  expect(await dataset.watch({ cycles: 1, onRecord() {} })).toMatchObject({ complete: true, waiting: 0 });

  await dataset.dump(join(dir, 'items.dump'));
  expect(await dataset.drop({ yes: true })).toEqual({ dataset: 'items', dropped: true });
  await dataset.restore(join(dir, 'items.dump'));
  expect((await dataset.status()).records).toBe(count);
});

test('each method refuses an unknown option, and an output with nowhere to go', async () => {
  const dataset = await open(configOf(sourceAt('http://127.0.0.1')));
  for (const method of ['status', 'export', 'watch', 'preview', 'probe', 'lag', 'rekey', 'drop', 'worker'])
    await expect(dataset[method]({ form: '2020' })).rejects.toThrow(`${method}: unknown option \`form\``);
  for (const method of ['sql', 'dump', 'restore'])
    await expect(dataset[method]('x', { form: '2020' })).rejects.toThrow(`${method}: unknown option \`form\``);
  await expect(init({ form: '2020' })).rejects.toThrow(UsageError);
  await expect(dataset.export({})).rejects.toThrow('name a file with `out`');
  await expect(dataset.watch({ cycles: 1 })).rejects.toThrow('to receive the records');
});

test('recommended commands carry the target', async () => {
  const dataset = await open(configOf(sourceAt('http://127.0.0.1')), { target });
  await expect(dataset.drop()).rejects.toThrow(`\`backfill drop --yes ${FLAGS}\``);
  await expect(dataset.run()).rejects.toThrow(`\`backfill --from 2020-01-01 ${FLAGS}\``);
  const written = await init({ preset: 'usgs-earthquakes', config: join(project().dir, 'new.yaml'), target });
  expect(written.next.endsWith(FLAGS)).toBe(true);
});

test('repairs and warnings carry the target', async () => {
  const archive = await smallArchive();
  archive.records.push({ ...archive.records[0], amount: 99 });
  const database = await newLocation(QUICKEST);
  const dataset = await open(configOf(sourceAt(archive.url, { total: 'total' })), { database, target });
  const { repair, warnings } = await dataset.run(YEAR);
  expect(repair).toEqual([`backfill gaps ${FLAGS}`]);
  expect(warnings).toContainEqual({
    code: 'key_collision',
    message: expect.stringContaining(`run \`backfill rekey ${FLAGS}\`.`),
  });
});
