import { describe, expect, test } from 'vitest';
import { dropDataset } from '../../src/operations/rekey/drop.js';
import { deliverNext, startWatching } from '../../src/store/queries/watch.js';
import { unloadDataset } from '../../src/store/transfer/unload.js';
import { hasPostgres, newDatabase, onBothDatabases, sharedDatabase } from '../support/databases.js';
import { bench, days, item, source } from '../support/store.js';
import { contentOf, dump, restore } from './support.js';

const ODD_NAME = `it's "odd"; \\ $1 --`;
const ODD_TEXT = 'tab\t line\n \u2028 "quote" \\N {a,NULL} é 😀';
const CONFIG = {
  published: 'out',
  fields: { out: 'date', note: 'text', [ODD_NAME]: { volatile: true } },
  sources: [
    source({
      url_template: 'http://127.0.0.1/{region}?from={from}&to={to}',
      partitions: { region: ['north', 'south'] },
    }),
  ],
};

const queue = ({ pool }, name, body) =>
  pool.query(
    `insert into backfill_store.outbox (dataset, receiver, records, body)
    select id, 'hook', 1, $2 from backfill_store.datasets where name = $1`,
    [name, body],
  );

/** A dataset with rows in every table, as a crash before settling leaves it. */
async function eventful(database, count) {
  const items = bench(database, CONFIG);
  const record = (id, more) => item(id, id % 90, { out: '2026-05-01', note: ODD_TEXT, [ODD_NAME]: 'x', ...more });
  const many = Array.from({ length: count }, (_, id) => record(id + 10, { note: id % 2 ? 'NULL' : 'é'.repeat(900) }));
  await items.run([record(1), record(2), record(3, { $detail: { page: ODD_TEXT } }), ...many]);
  await items.run([record(1, { amount: 2 }), record(3), ...many]);
  await items.store.remember(items.dataset.sources[0], { rowCap: 5000 });
  const run = await items.start();
  await items.put(run, days(0, 4), [record(1, { amount: 3 })], { partition: 'north' });
  await items.put(run, { start: -Infinity, end: days(0, 0).end }, [], { partition: 'south', outcome: 'failed' });
  await startWatching(database, { dataset: items.dataset, receiver: 'hook' });
  for (const body of ['first', 'second']) await queue(database, items.name, body);
  const ofDataset = `from backfill_store.datasets d where name = '${items.name}'`;
  await items.query(`insert into backfill_store.audits select id, 'sample', clock, '{"asked": 60}' ${ofDataset}`);
  await items.query(`insert into backfill_store.retired_versions select id, 0 ${ofDataset}`);
  await items.query(`insert into backfill_store.folds
    select id, (select min(id) from backfill_store.streams where dataset = d.id), 0, 0, '[]' ${ofDataset}`);
  return items;
}

async function moves(from, to, count) {
  const items = await eventful(from, count);
  const before = await contentOf(from, items.name);
  expect(Object.keys(before).filter((table) => before[table].length === 0)).toEqual([]);
  expect(before.versions.join()).toContain('"waiting"');
  const history = await items.history();
  const dumped = await dump(from, items.name);
  expect(dumped.rows.versions).toBe(before.versions.length);
  await dropDataset(from, items.name);

  const others = [bench(to), bench(to)];
  for (const other of others) await other.run([item(1, 1)]);
  const othersBefore = await contentOf(to, others[0].name);
  expect(await restore(to, items.name, dumped.file)).toEqual(dumped);
  expect(await contentOf(to, items.name)).toEqual(before);
  expect(await contentOf(to, others[0].name)).toEqual(othersBefore);
  const restored = bench(to, CONFIG, items.name);
  expect(await restored.history()).toEqual(history);

  await queue(to, items.name, 'third');
  const sent = [];
  while (await deliverNext(to, { dataset: items.dataset, receiver: 'hook' }, async (body) => sent.push(body) > 0));
  expect(sent).toEqual(['first', 'second', 'third']);
  const served = await restored.current();
  expect(await restored.run(served)).toMatchObject({ new: 0, withdrawn: 0 });
  expect(await restored.current()).toEqual(served);

  const refusal = { name: 'UsageError', message: expect.stringContaining('already has the dataset') };
  await expect(restore(to, items.name, dumped.file)).rejects.toMatchObject(refusal);
}

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);

  test('every row comes back under another id, beside other datasets', () => moves(database(), database(), 50));

  test.skipIf(!hasPostgres)('and in the other kind of database, in several batches', async () =>
    moves(database(), await newDatabase(kind === 'server' ? 'embedded' : 'server'), 2500),
  );
});

describe.skipIf(!hasPostgres)('beside other writers', () => {
  const database = sharedDatabase('server');

  test('a dump does not see what is stored while it runs', async () => {
    const items = bench(database());
    await items.run([item(1, 1)]);
    const { rows } = await dump(database(), items.name);
    const seen = {};
    await unloadDataset(database(), items.name, async (batches) => {
      for await (const { table, rows } of batches) {
        if (table === 'datasets') await items.run([item(1, 1), item(2, 2)]);
        seen[table] = (seen[table] ?? 0) + rows.length;
      }
    });
    expect(seen).toEqual(rows);
    expect(await items.current()).toHaveLength(2);
  });

  test('of two restores at once, one is refused', async () => {
    const items = bench(database());
    await items.run([item(1, 1)]);
    const { file } = await dump(database(), items.name);
    await dropDataset(database(), items.name);
    const results = await Promise.allSettled([1, 2].map(() => restore(database(), items.name, file)));
    expect(results.map(({ reason }) => reason?.name ?? 'done').sort()).toEqual(['UsageError', 'done']);
    expect(await items.history()).toHaveLength(1);
  });
});
