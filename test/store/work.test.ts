// No statement may do work that is quadratic in rows or partitions.
import { range } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { rekey } from '../../src/operations/rekey/rekey.js';
import { upgradeRows } from '../../src/store/catalog/upgrade.js';
import { entriesOfRecentRuns } from '../../src/store/queries/run-windows.js';
import { answerSizes } from '../../src/store/queries/status.js';
import { QUICKEST, sharedDatabase } from '../support/databases.js';
import { costliestStatement } from '../support/rows-handled.js';
import { bench, days, item, source } from '../support/store.js';

describe('the rows that a statement handles', () => {
  const database = sharedDatabase(QUICKEST);
  async function expectAtMost(most, work) {
    const { text, rows } = await costliestStatement(database(), work);
    expect(rows, text).toBeLessThanOrEqual(most);
  }

  test('are a few for each record in a rekey or an upgrade that changes no hash, and in retiring many', async () => {
    const b = bench(database());
    const records = range(1000).map((id) => item(id, id % 100));
    await b.run([...records, records[0]]);
    await expectAtMost(20_000, () => rekey(database(), b.dataset, b.clock));

    await b.query(
      `update backfill_store.datasets set identity = identity::jsonb - 'derivation' where name = '${b.name}'`,
    );
    await expectAtMost(20_000, () => upgradeRows(database(), b.dataset, b.clock, () => {}));

    await expectAtMost(20_000, async () => expect(await b.under({}).store.review.retire(range(1, 501))).toBe(500));
  });

  test("do not include other partitions' when one has copies or absent rows", async () => {
    const partitioned = source({ partitions: { symbol: range(40).map(String) } });
    const b = bench(database(), {
      sources: [{ ...partitioned, url_template: `${partitioned.url_template}&symbol={symbol}` }],
    });
    const labels = b.dataset.sources[0].partitions.map(({ label }) => label);
    const recordsOf = (place) => range(200).map((n) => item(100 * place + (n % 100), 1 + (n % 4)));
    const first = await b.start();
    await Promise.all(labels.map((partition, place) => b.put(first, days(0, 10), recordsOf(place), { partition })));

    const stream = { source: 'archive', partition: labels.at(-1) };
    const second = await b.start();
    await expectAtMost(1900, async () => {
      // One row is absent, and another has lost its copy.
      const served = recordsOf(39).filter((_, n) => n % 100 !== 1 && n !== 97);
      await b.put(second, days(0, 10), served, stream);
      expect(await b.store.refetchRequests(b.optionsOf(second))).toEqual([{ stream, span: days(2, 3) }]);
      expect(await b.store.review.changedTimes(stream, days(0, 10), first)).toEqual([days(2, 3).start]);
      expect(await b.store.review.auditedRows(stream, days(0, 10), [])).toHaveLength(100);
    });
    expect(await b.query('select id from $view where _copies = 1')).toEqual([{ id: '3997' }]);
  });

  test('are a few for each answer in a status, also before the tables have statistics', async () => {
    const partitioned = source({ partitions: { symbol: range(150).map(String) } });
    const b = bench(database(), {
      sources: [{ ...partitioned, url_template: `${partitioned.url_template}&symbol={symbol}` }],
    });
    for (const _ of range(3)) {
      const run = await b.start();
      await Promise.all(range(150).map((n) => b.put(run, days(0, 10), [], { partition: String(n) })));
    }
    await expectAtMost(10_000, async () => {
      const runs = await entriesOfRecentRuns(database().db, b.name, 10);
      expect(runs.map((streams) => streams.length)).toEqual([150, 150, 150]);
      expect(await answerSizes(database().db, { name: b.name, streams: null })).toHaveLength(1);
    });
  });

  test('do not grow with the answers of a run for each unreadable value that it did not ask for', async () => {
    const b = bench(database());
    await b.run(range(500).map((id) => item(id, 1, id % 5 < 2 ? { amount: 'some' } : {})));
    const run = await b.start();
    for (let asked = 0; asked < 50; asked++) await b.put(run, days(50, 60), []);
    await expectAtMost(8000, async () => expect((await b.store.settle(b.optionsOf(run))).warnings).toEqual([]));
  });
});
