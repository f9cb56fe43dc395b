import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { rekey } from '../../src/operations/rekey/rekey.js';
import { DataEntry } from '../../src/records/data-entry.js';
import { createRowMaker } from '../../src/records/row-maker.js';
import { NOW } from '../support/config.js';
import { onBothDatabases, sharedDatabase } from '../support/databases.js';
import { newDataset, sessionOf, storeRecords } from '../support/stored.js';

const FIELDS = { id: 'number', day: 'date', seen: 'timestamp', name: 'text' };
const RECORDS = Array.from({ length: 600 }, (_, id) => {
  const day = new Date(Date.UTC(2020, 0, 1 + id)).toISOString().slice(0, 10);
  return { id, day, seen: `${day}T23:59:59.999999Z`, name: `item ${id}`, note: 'x'.repeat(100) };
});

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);
  const ask = async (text) => (await database().pool.query(text)).rows;

  test("conditions read an index, before and after a new field, and users' views and grants stay", async () => {
    const config = { fields: FIELDS, indexes: [['name'], ['seen', 'id']] };
    const session = sessionOf(database(), newDataset(config));
    const view = `backfill.${session.dataset.name}`;
    async function expectIndexed() {
      for (const condition of [
        "day = '2020-02-29'",
        'id = 59',
        "name = 'item 59'",
        "seen = '2020-02-29 23:59:59.999999Z'",
      ]) {
        const query = `select id from ${view} where ${condition}`;
        expect(await ask(query)).toEqual([{ id: '59' }]);
        expect(JSON.stringify(await ask(`explain ${query}`))).toMatch(/Index Scan (using|on) query_/);
      }
    }
    await storeRecords(session, RECORDS);
    await expectIndexed();
    const long = randomBytes(10_000).toString('hex');
    await storeRecords(session, [...RECORDS, { id: 600, day: '2020-01-01', name: long }]);
    expect(await ask(`select id from ${view} where name = '${long}'`)).toEqual([{ id: '600' }]);

    await ask(`create view public.mine as select day from ${view}; grant select on ${view} to public`);
    // The new field comes first, so every stored value moves to another place.
    const widened = newDataset({ ...config, dataset: session.dataset.name, fields: { note: 'text', ...FIELDS } });
    await sessionOf(database(), widened).store.prepare();
    await expectIndexed();
    expect(Object.entries((await ask(`select * from ${view} where id = 1`))[0]).at(-1)).toEqual([
      'note',
      'x'.repeat(100),
    ]);
    expect(await ask('select count(*)::int from public.mine')).toEqual([{ count: 601 }]);

    await ask('drop view public.mine');
    await session.store.prepare();
    expect(await ask(`select has_table_privilege('public', '${view}', 'select') as may`)).toEqual([{ may: true }]);
  });

  test('a text field with impossible dates can become an indexed date', async () => {
    const texts = { fields: { ...FIELDS, due: 'text', at: 'text' }, indexes: [['due'], ['at']] };
    const session = sessionOf(database(), newDataset(texts));
    const dueOf = ({ id, day }) => ['0000-00-00', '2020-02-30', 'soon'][id] ?? day;
    await storeRecords(
      session,
      RECORDS.map((record) => ({ ...record, due: dueOf(record), at: `${dueOf(record)}T23:59:59.999999Z` })),
    );
    const fields = { ...FIELDS, due: 'date', at: 'timestamp' };
    await rekey(database(), newDataset({ ...texts, dataset: session.dataset.name, fields }), session.clock, {});
    for (const condition of ["due = '2020-03-01'", "at = '2020-03-01 23:59:59.999999Z'"]) {
      const query = `select id from backfill.${session.dataset.name} where ${condition}`;
      expect(await ask(query)).toEqual([{ id: '60' }]);
      expect(JSON.stringify(await ask(`explain ${query}`))).toMatch(/Index Scan (using|on) query_/);
    }
  });

  test.each(['settling', 'the next run', 'a key that comes again'])(
    '%s builds the indexes that a first load left out',
    async (cause) => {
      const session = sessionOf(database(), newDataset({ fields: FIELDS }));
      const { store, dataset } = session;
      const [source] = dataset.sources;
      const built = async () =>
        (
          await ask(`select regexp_replace(indexname, '^versions_[0-9]+_', '') as name from pg_indexes, backfill_store.datasets
          where name = '${dataset.name}' and indexname like 'versions\\_' || id || '\\_by\\_%' order by 1`)
        ).map(({ name }) => name);
      await store.prepare();
      const run = await store.startRun(0, NOW);
      async function answer(records, span) {
        const writer = await store.beginAnswer({
          stream: { source: source.name, partition: null },
          run,
          coveredBefore: [],
        });
        await writer.append(records.map((record) => createRowMaker(dataset, source).fromEntry(new DataEntry(record))));
        await writer.finish({ span, served: records.length, finding: { outcome: 'complete', evidence: 'total' } });
      }
      const middle = Date.parse(RECORDS[300].day);
      await answer(RECORDS.slice(0, 300), { start: 0, end: middle });
      await answer(RECORDS.slice(300), { start: middle, end: NOW });
      expect(await built()).toEqual([]);

      if (cause === 'settling') await store.settle({ run, allowWithdrawals: false, sources: [source.name] });
      else if (cause === 'the next run') await sessionOf(database(), dataset).store.prepare();
      else await answer([RECORDS[0], ...RECORDS.slice(300)], { start: middle, end: NOW });
      expect(await built()).toEqual(['by_key', 'by_valid_from']);
      expect(await ask(`select count(*)::int from backfill.${dataset.name}_history`)).toEqual([{ count: 600 }]);
    },
  );
});
