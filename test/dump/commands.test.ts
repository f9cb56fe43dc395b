import { expect, test } from 'vitest';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { newLocation, onBothDatabases } from '../support/databases.js';
import { smallArchive } from '../support/small-archive.js';

onBothDatabases((kind) => {
  test('after a move, the history, the gaps and the next plan are the same', async () => {
    const archive = await smallArchive();
    const { run, json, files } = project(configOf(sourceAt(archive.url, { total: 'total' })));
    await run('--from 2020 --to 2020', 3);
    archive.records[0].amount = 100;
    await run('--from 2020-01 --to 2020-01 --refetch');
    const state = async (env) => [
      (await run('export --history', 0, env)).stdout,
      await json('gaps --list', 3, env),
      (await json('--to 2020 --dry-run', 0, env)).windows,
    ];
    const before = await state();
    const dumped = await json('dump items.dump');
    expect(dumped).toMatchObject({ dataset: 'items', rows: { versions: 365 * 3 + 1 } });
    expect(files()).toEqual(['.backfill', 'backfill.json', 'items.dump']);
    expect((await run('dump nowhere/items.dump', 2)).stderr).toContain('nowhere/items.dump: its directory');

    const env = { BACKFILL_DATABASE_URL: await newLocation(kind) };
    expect(await json('restore items.dump', 0, env)).toEqual(dumped);
    expect((await run('restore items.dump', 2, env)).stderr).toContain('already has the dataset items');
    expect(await state(env)).toEqual(before);
  });
});

test('nothing to dump, and nothing to restore, create no database', async () => {
  const { run, write, files } = project(configOf(sourceAt('http://127.0.0.1')));
  expect((await run('dump items.dump', 2)).stderr).toContain('no dataset items');
  await run('restore items.dump', 2);
  write('empty.dump', '');
  expect((await run('restore empty.dump', 2)).stderr).toContain('empty.dump is empty');
  expect(files()).toEqual(['backfill.json', 'empty.dump']);
});
