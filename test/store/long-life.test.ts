import { describe, expect, test } from 'vitest';
import { spansOf } from '../../src/coverage/coverage.js';
import { dropDataset } from '../../src/operations/rekey/drop.js';
import { DatasetInUse, runUnderWay } from '../../src/store/ledger/lease.js';
import { lastCompleteUpdate } from '../../src/store/ledger/runs.js';
import { dump, newFile, restore } from '../dump/support.js';
import { NOW } from '../support/config.js';
import { hasPostgres, newDatabase, onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { bench, dayAt, days, item, source } from '../support/store.js';

const STREAM = { source: 'archive', partition: null };
const requestFor = (purpose, emit = () => {}) => ({ purpose, emit, signal: new AbortController().signal });

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  test('old answers are folded and none is deleted, and a new verdict on one of them counts', async () => {
    const b = bench(database(), { sources: [source({ lookback: '1d' })] });
    const answers = [];
    for (let day = 0; day < 12; day++) answers.push((await b.put(await b.start(), days(day, day + 1), [])).answer);
    const folded = await b.store.ledger(STREAM);
    expect(folded).toHaveLength(6);
    expect(spansOf(folded, 'complete')).toEqual([days(0, 12)]);
    expect((await b.store.ledgers(b.dataset.sources[0])).get(null)).toEqual(folded);
    expect(await b.store.wholeLedger(STREAM)).toHaveLength(12);
    const findings = [{ span: days(2, 3), outcome: 'failed', evidence: 'taken back' }];
    await b.store.recordVerdicts([{ answer: answers[2], findings }]);
    expect(spansOf(await b.store.ledger(STREAM), 'complete')).toEqual([days(0, 2), days(3, 12)]);
  });

  test('of all runs, those are read that bound what was asked for, and the latest', async () => {
    const { store } = bench(database());
    const ids = [];
    for (const [start, end] of [
      [5, 6],
      [1, 7],
      [0, 0],
      [3, 9],
      [4, 5],
      [4, 6],
    ])
      ids.push(await store.startRun(dayAt(start), dayAt(end)));
    expect((await store.runs()).map(({ id }) => id)).toEqual([ids[1], ids[3], ids[5]]);
  });

  test('answers of many partitions that are committed together keep their own rows, also those that they share', async () => {
    const symbols = [...'abcdefghijkl'];
    const partitioned = source({ partitions: { symbol: symbols } });
    const b = bench(database(), {
      sources: [{ ...partitioned, url_template: `${partitioned.url_template}&symbol={symbol}` }],
    });
    const labels = b.dataset.sources[0].partitions.map(({ label }) => label);
    const putAll = async (recordsOf) => {
      const run = await b.start();
      const finishers = await Promise.all(labels.map((partition) => b.begin(run, { partition })));
      return Promise.all(finishers.map((finish, index) => finish(days(0, 10), recordsOf(index))));
    };
    const shared = (index) => (index % 4 === 0 ? [item(100, 9)] : []);
    const first = await putAll((index) => [item(index, 3), ...shared(index)]);
    expect(first.map(({ arrived }) => arrived)).toEqual(labels.map((_, index) => 1 + shared(index).length));
    expect(await b.current()).toHaveLength(13);
    const stream = { source: 'archive', partition: labels[4] };
    expect(await b.store.knownTimes(stream, dayAt(5), 5)).toEqual([dayAt(3), dayAt(9)]);
    expect(await b.store.countServed(stream, days(0, 10))).toBe(2);
    const second = await putAll((index) => (index === 4 ? [] : [item(index, 3), ...shared(index)]));
    expect(second.map(({ arrived, lacked }) => [arrived, lacked])).toEqual(
      labels.map((_, at) => [0, at === 4 ? 2 : 0]),
    );
  });

  test('the same run is refused while it is under way, and another waits for its turn', async () => {
    const b = bench(database());
    const order = [];
    let other: Promise<unknown>;
    await b.store.withLease(requestFor('update'), async () => {
      expect(await runUnderWay(database(), b.name)).toEqual({ since: NOW });
      await expect(b.store.withLease(requestFor('update'), async () => order.push('twin'))).rejects.toThrow(
        DatasetInUse,
      );
      await new Promise((waits) => {
        other = b.store.withLease(requestFor('backfill', waits), async () => order.push('other'));
      });
      order.push('first');
    });
    await other;
    expect(order).toEqual(['first', 'other']);
    expect(await runUnderWay(database(), b.name)).toBeNull();
  });

  test('`backfill.runs` shows how each run ended', async () => {
    const b = bench(database());
    await b.store.endRun(await b.start(), { complete: false, isUpdate: true, requests: 2 });
    expect(await lastCompleteUpdate(database().db, b.name)).toBeNull();
    const run = await b.start();
    await b.put(run, days(0, 10), [item(1, 3)]);
    await b.store.endRun(run, { complete: true, isUpdate: true, requests: 3 });
    await b.start();
    expect(await lastCompleteUpdate(database().db, b.name)).toBeGreaterThanOrEqual(NOW);
    expect(
      await b.query(
        `select complete, requests, new_records::int from backfill.runs where dataset = '${b.name}' order by run`,
      ),
    ).toEqual([
      { complete: false, requests: 2, new_records: 0 },
      { complete: true, requests: 3, new_records: 1 },
      { complete: null, requests: null, new_records: 0 },
    ]);
  });

  test('a dataset that is named `runs` has that view for as long as it is there', async () => {
    const b = bench(database(), {}, 'runs');
    await b.run([item(1, 3)]);
    const file = newFile();
    await dump(database(), 'runs', file);
    await dropDataset(database(), 'runs');
    expect(await b.query(`select complete from backfill.runs where dataset = 'runs'`)).toEqual([]);
    await restore(database(), 'runs', file);
    expect(await b.current()).toEqual([item(1, 3)]);
    expect(await b.query(`select new_records::int from backfill._runs where dataset = 'runs'`)).toEqual([
      { new_records: 1 },
    ]);
  });
});

describe.runIf(hasPostgres)('a run on another machine', () => {
  const database = sharedDatabase('server');

  test('has the dataset until its heartbeat is 15 seconds old', async () => {
    const b = bench(database());
    await b.query(`
      insert into backfill_store.leases (dataset_name, purpose, holder, machine, pid, since, seen_at)
      values ('${b.name}', 'other', gen_random_uuid(), 'elsewhere', 1, now(), now())`);
    let taken: Promise<unknown>;
    await new Promise((waits) => {
      taken = b.store.withLease(requestFor('update', waits), async () => 'ran');
    });
    await b.query(
      `update backfill_store.leases set seen_at = now() - interval '16 seconds' where machine = 'elsewhere'`,
    );
    expect(await taken).toBe('ran');
  });
});

test('the embedded database vacuums and analyses a table that has grown', async () => {
  const b = bench(await newDatabase('embedded'));
  await b.run([item(1, 3)]);
  await b.query(`
    insert into backfill_store.runs (dataset, id, asked_end, started_at) select 0, n, now(), now() from generate_series(1, 2000) n`);
  await b.query('delete from backfill_store.runs where dataset = 0');
  const size = async () => (await b.query(`select pg_relation_size('backfill_store.runs')::int as size`))[0].size;
  expect(await size()).toBeGreaterThan(100_000);
  await b.run([item(1, 3)]);
  expect(await b.query(`select distinct tablename from pg_stats where tablename = 'runs'`)).toHaveLength(1);
  const before = await size();
  await b.query(`
    insert into backfill_store.runs (dataset, id, asked_end, started_at) select 0, n, now(), now() from generate_series(1, 1000) n`);
  expect(await size()).toBeLessThanOrEqual(Math.max(before, 100_000));
});
