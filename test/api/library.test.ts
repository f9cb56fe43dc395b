import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as library from '../../src/index.js';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, onBothDatabases } from '../support/databases.js';
import { smallArchive } from '../support/small-archive.js';

const { openDataset, UsageError } = library;
const YEAR = { from: '2020', to: '2020' };

async function open(archive, kind, options = {}) {
  const config = configOf(sourceAt(archive.url, { total: 'total' }));
  const dataset = await openDataset(config, { database: await newLocation(kind), env: {}, ...options });
  onTestFinished(() => dataset.close());
  return dataset;
}

test('the package exports these values and no others', () => {
  expect(Object.keys(library).sort()).toEqual([
    'BudgetSpent',
    'CannotRunError',
    'UsageError',
    'init',
    'openDataset',
    'openProject',
    'text',
    'version',
  ]);
});

test('a config may be a file, a wrong one is a UsageError, and opening creates nothing', async () => {
  const here = project(configOf(sourceAt('http://127.0.0.1')));
  const dataset = await openDataset(join(here.dir, 'backfill.json'), { env: {} });
  expect(dataset.name).toBe('items');
  expect((await dataset.records().next()).done).toBe(true);
  await expect(dataset.run({ from: 'soon' })).rejects.toThrow(UsageError);
  await expect(openDataset({ dataset: 'items' })).rejects.toThrow(UsageError);
  await dataset.close();
  expect(here.files()).toEqual(['backfill.json']);
});

onBothDatabases((kind) => {
  test('run, gaps, verify and records', async () => {
    const archive = await smallArchive();
    const [all, own] = [[], []];
    const dataset = await open(archive, kind, { onProgress: (event) => all.push(event) });
    const first = await dataset.run({ ...YEAR, onProgress: (event) => own.push(event) });
    expect(first).toMatchObject({ complete: false, gaps: [{ start: '2020-03-10T00:00:00.000Z' }] });
    expect(own).toContainEqual(expect.objectContaining({ type: 'progress' }));
    expect(all).toEqual(own);
    expect((await dataset.gaps({ list: true })).gaps).toEqual(first.gaps);

    archive.fault = null;
    expect(await dataset.gaps()).toMatchObject({ complete: true, records: { new: 3 } });
    expect((await dataset.verify()).ok).toBe(true);
    const totals = join(project().dir, 'totals.csv');
    writeFileSync(totals, 'period,expected\n2020-02,88\n');
    expect(await dataset.verify(totals)).toMatchObject({ ok: false, checks: [{ line: 2, actual: 87 }] });

    const ids = [];
    for await (const { id } of dataset.records({ from: '2020-12-31' })) ids.push(id);
    expect(ids.sort()).toEqual([1095, 1096, 1097]);
  });

  test('a signal stops one call, and close stops them all', async () => {
    const archive = await smallArchive(null);
    archive.before = () => new Promise(() => {});
    const dataset = await open(archive, kind);
    const asked = (count) => vi.waitUntil(() => archive.requests.length >= count, { timeout: 60_000 });
    const stop = new AbortController();
    const stopped = dataset.run({ ...YEAR, signal: stop.signal }).catch((error) => error);
    await asked(1);
    stop.abort('enough');
    expect(await stopped).toBe('enough');

    const closed = dataset.run(YEAR).catch((error) => error);
    await asked(2);
    await dataset.close();
    expect((await closed).message).toContain('closed');
    await expect(dataset.gaps()).rejects.toThrow('closed');
  });
});
