import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { extract } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { decodeDump } from '../../src/operations/dump/format.js';
import { dropDataset } from '../../src/operations/rekey/drop.js';
import { openDatabase } from '../../src/store/db/database.js';
import { migrationsAround } from '../../src/store/db/migration-files.js';
import { loadDataset } from '../../src/store/transfer/load.js';
import { newLocation, onBothDatabases, sharedDatabase } from '../support/databases.js';
import { bench, item } from '../support/store.js';
import { contentOf, restore } from './support.js';

const DUMP = 'fixtures/stored/1.0.0/trades.dump';

test('an old dump restores to the very rows that the same database migrates to', async () => {
  const cwd = await newLocation('embedded');
  await extract({ file: 'fixtures/stored/1.0.0/database.tar.br', cwd, brotli: true, preserveOwner: false });
  const database = await openDatabase(cwd);
  onTestFinished(() => database.close());
  const migrated = await contentOf(database, 'trades');
  expect(migrated.outbox).toHaveLength(1);
  const complete = migrated.ledger.map((row) => JSON.parse(row)).filter(({ outcome }) => outcome === 'complete');
  expect(complete.length).toBeGreaterThan(0);
  for (const { kinds, evidence } of complete) expect(kinds.join(', ')).toBe(evidence.split(':')[0]);
  await dropDataset(database, 'trades');
  await restore(database, 'trades', DUMP);
  expect(await contentOf(database, 'trades')).toEqual(migrated);
});

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);

  test('a later migration that changes rows reaches those of an old dump, and no others', async () => {
    const other = bench(database());
    await other.run([item(1, 1)]);
    const before = await contentOf(database(), other.name);
    const { applied, lacking } = await migrationsAround(3);
    const load = (later) => {
      const lines = gunzipSync(readFileSync(DUMP)).toString().split('\n').slice(0, -2);
      return loadDataset(database(), 'trades', decodeDump([lines], new Map()), {
        applied,
        lacking: [...lacking, later],
      });
    };
    await expect(load('select from backfill_store.nowhere')).rejects.toThrow('Nothing was restored');
    expect(await load('update backfill_store.sources set epoch = 41')).toBe(true);
    expect(await load('select')).toBe(false);
    expect((await contentOf(database(), 'trades')).sources.map((row) => JSON.parse(row).epoch)).toEqual([41]);
    expect(await contentOf(database(), other.name)).toEqual(before);
    expect(await other.query(`select nspname from pg_namespace where nspname ~ 'restore'`)).toEqual([]);
  });
});
