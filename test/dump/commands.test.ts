import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, onQuickestDatabase, QUICKEST } from '../support/databases.js';
import { openInProcess, written } from '../support/library.js';
import { smallArchive } from '../support/small-archive.js';

const stateOf = async (dataset) => [
  await written((write) => dataset.export({ history: true, write })),
  await dataset.gaps({ list: true }),
  (await dataset.run({ to: '2020', dryRun: true })).windows,
];

onQuickestDatabase((kind) => {
  test('after a move, the history, the gaps and the next plan are the same', async () => {
    const archive = await smallArchive();
    const config = configOf(sourceAt(archive.url, { total: 'total' }));
    const { dir, files } = project(config);
    const file = join(dir, 'items.dump');
    const original = await openInProcess(join(dir, 'backfill.json'), undefined);
    expect((await original.run({ from: '2020', to: '2020' })).complete).toBe(false);
    archive.records[0].amount = 100;
    expect((await original.run({ from: '2020-01', to: '2020-01', refetch: true })).complete).toBe(true);
    const before = await stateOf(original);
    expect(before[1].complete).toBe(false);
    const dumped = await original.dump(file);
    expect(dumped).toMatchObject({ dataset: 'items', rows: { versions: 365 * 3 + 1 } });
    expect(files()).toEqual(['.backfill', 'backfill.json', 'items.dump']);

    const moved = await openInProcess(config, await newLocation(kind));
    expect(await moved.restore(file)).toEqual(dumped);
    expect(await stateOf(moved)).toEqual(before);
  });
});

test('the commands print what was dumped and restored, and refuse what cannot be', async () => {
  const config = configOf(sourceAt((await smallArchive(null)).url, { total: 'total' }));
  const location = await newLocation(QUICKEST);
  const dataset = await openInProcess(config, location);
  await dataset.run({ from: '2020-01', to: '2020-01' });
  await dataset.close();
  const { run, json } = project(config, { BACKFILL_DATABASE_URL: location });
  const dumped = await json('dump items.dump');
  expect(dumped).toMatchObject({ dataset: 'items', rows: { versions: 31 * 3 } });
  expect((await run('dump nowhere/items.dump', 2)).stderr).toContain('nowhere/items.dump: its directory');
  expect((await run('restore items.dump', 2)).stderr).toContain('already has the dataset items');
  expect(await json('restore items.dump', 0, { BACKFILL_DATABASE_URL: await newLocation(QUICKEST) })).toEqual(dumped);
});

test('nothing to dump, and nothing to restore, create no database', async () => {
  const { run, write, files } = project(configOf(sourceAt('http://127.0.0.1')));
  expect((await run('dump items.dump', 2)).stderr).toContain('no dataset items');
  await run('restore items.dump', 2);
  write('empty.dump', '');
  expect((await run('restore empty.dump', 2)).stderr).toContain('empty.dump is empty');
  expect(files()).toEqual(['backfill.json', 'empty.dump']);
});
