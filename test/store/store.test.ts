import { expect, test } from 'vitest';
import { NOW } from '../support/config.js';
import { onBothDatabases, sharedDatabase } from '../support/databases.js';
import { bench, dayAt, days, item, source } from '../support/store.js';

const STREAM = { source: 'archive', partition: null };

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);

  test('reading a dataset that was never written gives nothing, and writes nothing', async () => {
    const { store, dataset, optionsOf, query, name } = bench(database());
    const [archive] = dataset.sources;
    expect(await store.sourceState(archive)).toEqual({ queryChanged: false, learned: {} });
    expect([await store.runs(), await store.ledger(STREAM), await store.refetchRequests(optionsOf(0))]).toEqual([
      [],
      [],
      [],
    ]);
    expect([await store.newestTime(archive), await store.countServed(STREAM, null)]).toEqual([null, 0]);
    expect(await query(`select from backfill_store.datasets where name = '${name}'`)).toEqual([]);
  });

  test('COPY and INSERT store odd rows alike', async () => {
    const odd = [
      item(1, 3, { name: 'nul\u0000 half \ud83d "\\N" {a,b} मुंबई 😀', amount: null }),
      { id: 2, day: '1900-02-03', name: 'NULL' },
      { id: 3, day: '9999-12-31', name: 'é'.repeat(200_000) },
      { id: 4, day: 'never', name: 'Zoë' },
    ];
    const stored = [];
    for (const filler of [0, 300]) {
      const b = bench(database(), { fields: { name: 'text' } });
      const rest = Array.from({ length: filler }, (_, index) => item(100 + index, 5));
      await b.put(await b.start(), days(0, 100), [...odd, item(1, 4), ...rest]);
      expect(await b.query('select _raw from $view')).toHaveLength(4 + filler);
      stored.push(
        await b.query(`select to_jsonb(v) - 'dataset' as row from backfill_store.versions v
          where dataset = (select id from backfill_store.datasets where name = '${b.name}') and id <= 5 order by id`),
      );
    }
    expect(stored[0]).toHaveLength(5);
    expect(stored[1]).toEqual(stored[0]);
  });

  test('an unchanged row is not written again, wherever it is served', async () => {
    const b = bench(database());
    const served = [item(1, 3), item(2, 150), { id: 3, day: 'never' }];
    const run = await b.start();
    expect((await b.put(run, days(0, 100), served)).arrived).toBe(3);
    const places = () => b.query('select ctid, xmin, dataset, id from backfill_store.versions order by dataset, id');
    const before = await places();
    expect((await b.put(run, days(0, 100), served)).arrived).toBe(0);
    expect(await places()).toEqual(before);
    // Only the row without a time has something to gain from a narrower window.
    expect((await b.put(run, days(0, 50), served)).arrived).toBe(0);
    expect((await places()).slice(0, -1)).toEqual(before.slice(0, -1));
  });

  test('the ledger and its view show the latest verdict', async () => {
    const b = bench(database());
    const run = await b.start();
    const { answer } = await b.put(run, days(0, 10), [item(1, 3)], { outcome: 'pending' });
    const findings = [
      { span: days(0, 4), outcome: 'complete', evidence: 'interior' },
      { span: days(4, 10), outcome: 'split', evidence: 'cut' },
    ];
    await b.store.recordVerdicts([{ answer, findings }]);
    const shared = { answer, run, asked: days(0, 10), rows: 1, askedAt: NOW, kinds: [] };
    expect(await b.store.ledger(STREAM)).toMatchObject(findings.map((finding) => ({ ...finding, ...shared })));
    expect(await b.query(`select outcome from backfill.windows where dataset = '${b.name}' order by 1`)).toEqual([
      { outcome: 'complete' },
      { outcome: 'split' },
    ]);
    expect(await b.store.runs()).toMatchObject([{ id: run, askedStart: dayAt(0), askedEnd: NOW }]);
  });

  test.each([true, false])('a changed query is noticed, and adopted (keeping coverage: %s)', async (keep) => {
    const first = bench(database());
    await first.run([item(1, 3)]);
    await first.store.remember(first.dataset.sources[0], { rowCap: 50 });
    const { store, dataset } = first.under({ sources: [source({ url_template: 'http://127.0.0.1/v2/{from}/{to}' })] });
    await store.prepare();
    expect((await store.sourceState(dataset.sources[0])).queryChanged).toBe(true);
    await store.adoptQuery(dataset.sources[0], keep);
    expect(await store.sourceState(dataset.sources[0])).toEqual({
      queryChanged: false,
      learned: keep ? { rowCap: 50 } : {},
    });
    expect(await store.ledger(STREAM)).toHaveLength(keep ? 1 : 0);
  });

  test('a detail page is filled in without a new version', async () => {
    const b = bench(database(), { fields: { about: 'text' } });
    await b.run([item(1, 3), item(2, 3)]);
    await b.run([item(1, 3, { $detail: { about: 'fine' } }), item(2, 3)]);
    const rows = b.rowsOf([item(1, 3), item(2, 3)]);
    const writer = await b.store.beginAnswer({ stream: STREAM, run: await b.start(), coveredBefore: [] });
    await writer.append(rows);
    expect(await writer.lackingDetail()).toEqual([rows[1]]);
    expect((await b.history()).map(({ about }) => about)).toEqual(['fine', null]);
    expect(await b.current()).toContainEqual(item(1, 3, { about: 'fine' }));
  });

  test('times and counts of served rows', async () => {
    const b = bench(database());
    await b.run([1, 10, 12, 13, 40].map((day) => item(day, day)));
    expect(await b.store.knownTimes(STREAM, dayAt(11), 3)).toEqual([10, 12, 13].map(dayAt));
    expect(await b.store.knownTimes(STREAM, Infinity, 2)).toEqual([13, 40].map(dayAt));
    expect(await b.store.newestTime(b.dataset.sources[0])).toBe(dayAt(40));
    expect(await b.store.countServed(STREAM, days(10, 13))).toBe(2);
  });

  test('lateness takes one sample from each record that is new to its source', async () => {
    const b = bench(database(), { published: 'filed', fields: { filed: 'date' } });
    const run = await b.start();
    await b.put(run, days(0, 100), [item(1, 0, { filed: '2026-01-04' }), item(2, 9, { filed: '2026-01-01' })]);
    const again = [item(1, 0, { amount: 2 }), item(3, 65), item(3, 66)];
    expect((await b.put(run, days(0, 100), again, { coveredBefore: [days(0, 100)] })).late).toEqual([dayAt(65)]);
    expect(await b.store.lateness(b.dataset.sources[0])).toEqual([
      { basis: 'observed', days: 100, records: 1 },
      { basis: 'published', days: 0, records: 1 },
      { basis: 'published', days: 3, records: 1 },
    ]);
  });

  test('an answer that comes after a later run has begun is refused, and leaves nothing', async () => {
    const b = bench(database());
    const late = await b.begin(await b.start());
    await b.put(await b.start(), days(0, 10), [item(1, 3)]);
    await expect(late(days(0, 5), [item(2, 3)])).rejects.toThrow(/Another run has taken over/);
    expect(await b.query('select id from $view')).toEqual([{ id: '1' }]);
  });

  test('views type their columns, and field names stay names', async () => {
    const name = `x"; drop table y; --'`;
    const fields = { _raw: 'text', _raw_: 'boolean', [name]: 'json', "it's": { volatile: true } };
    const b = bench(database(), { fields });
    await b.run([item(1, 3, { _raw: 'mine', _raw_: 'yes', [name]: [1], "it's": 7 })]);
    expect(await b.query('select * from $view')).toMatchObject([
      { id: '1', day: '2026-01-04', _raw__: 'mine', _raw_: true, [name]: '[1]', "it's": '7', _source: 'archive' },
    ]);
  });
});
