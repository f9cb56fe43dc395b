import { expect, test } from 'vitest';
import { dropDataset } from '../../src/operations/rekey/drop.js';
import { rekey } from '../../src/operations/rekey/rekey.js';
import { onBothDatabases, sharedDatabase } from '../support/databases.js';
import { bench, days, item, sorted, source } from '../support/store.js';

const quiet = { new: 0, amended: 0, withdrawn: 0, asked: 0, codes: [] };
const bySide = { key: ['id', 'side'], fields: { side: 'text' } };
const sides = [item(1, 3, { side: 'buy' }), item(1, 3, { side: 'sell' }), item(2, 3, { side: 'buy' })];

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);
  const rebuild = (b, options = {}) => rekey(database(), b.dataset, b.clock, options);

  test('a change that alters no identity is adopted, as is any while there are no rows', async () => {
    const empty = bench(database(), { key: ['amount'] });
    await empty.store.prepare();
    await empty.under({}).run(sides);
    const b = empty.under({ fields: { side: 'text' }, sources: [source(), source({ name: 'more' })] });
    expect(await b.run(sides)).toMatchObject(quiet);
    expect(await b.query(`select from $view where side = 'buy'`)).toHaveLength(2);
  });

  test('a changed key is refused until rekey, which a dry run does not stand in for', async () => {
    const old = bench(database());
    await old.run(sides);
    const b = old.under(bySide);
    const dry = await rebuild(b, { dryRun: true });
    expect(dry).toMatchObject({ shared_keys: { before: 1, after: 0 }, merged: { count: 0 } });
    expect(dry.parted).toEqual({ count: 1, examples: ['id="1", side="buy" | id="1", side="sell"'] });
    await expect(b.store.prepare()).rejects.toMatchObject({
      name: 'UsageError',
      message: expect.stringMatching(/`key`.*backfill rekey/),
    });
    const before = await b.history();
    expect(await rebuild(b)).toEqual({ ...dry, dry_run: false });
    expect(await b.history()).toMatchObject(before);
    expect(await b.run(sides)).toMatchObject(quiet);
    await expect(old.put(1, days(0, 9), sides)).rejects.toThrow(/rekeyed/);
  });

  test('of rows that become equal, the oldest stays', async () => {
    const old = bench(database(), bySide);
    const served = [item(1, 3, { side: 'buy' }), item(1, 3, { side: 'BUY' })];
    await old.run([...served, served[0]]);
    const b = old.under({ ...bySide, fields: { side: { type: 'text', case: 'upper' } } });
    expect(await rebuild(b)).toMatchObject({
      records: { before: 2, after: 1 },
      merged: { count: 1, examples: ['id="1", side="BUY": equal rows'] },
      warnings: [{ code: 'refetch_advised' }],
    });
    expect((await b.history()).map(({ _state }) => _state)).toEqual(['current', 'withdrawn']);
    expect(await b.run(served)).toMatchObject(quiet);
  });

  test("a later source's row shows once its key parts from the first's, and gives way when they merge", async () => {
    const sources = [source(), source({ name: 'quick' })];
    const old = bench(database(), { sources });
    await old.run([sides[1]], undefined, { sources: ['quick'] });
    await old.run([sides[0]], undefined, { sources: ['archive'] });
    await rebuild(old.under({ ...bySide, sources }));
    expect(await old.current()).toEqual(sorted(sides.slice(0, 2)));
    await rebuild(old);
    expect(await old.current()).toEqual([sides[0]]);
  });

  test('a new map is applied to the raw records, and a key that no record has is refused', async () => {
    const map = { id: 'id', day: 'day' };
    const old = bench(database(), { sources: [source({ map })] });
    await old.run([sides[0]]);
    const misspelt = old.under({ ...bySide, sources: [source({ map: { ...map, side: 'sied' } })] });
    await expect(rebuild(misspelt)).rejects.toThrow(/`side`/);
    await rebuild(old.under({ sources: [source({ map: { ...map, way: 'side' } })] }));
    expect(await old.current()).toEqual([{ id: 1, day: '2026-01-04', way: 'buy' }]);
  });

  test("drop removes one dataset, and stops at a user's view", async () => {
    const [b, other] = [bench(database()), bench(database())];
    for (const each of [b, other]) await each.run(sides);
    await b.query('create view public.mine as select id from $view');
    await expect(dropDataset(database(), b.name)).rejects.toThrow(/view mine depends/);
    await b.query('drop view public.mine');
    expect([await dropDataset(database(), b.name), await dropDataset(database(), b.name)]).toEqual([true, false]);
    expect(await other.current()).toHaveLength(3);
    expect(await b.run(sides)).toMatchObject({ new: 3 });
  });
});
