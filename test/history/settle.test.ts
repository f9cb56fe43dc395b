import { expect, test } from 'vitest';
import { NOW } from '../support/config.js';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { bench, days, item, sorted, source } from '../support/store.js';

const many = (count) => Array.from({ length: count }, (_, id) => item(id, id % 50));
/** The rows between which a row of day 3 can be withdrawn. */
const SURVIVORS = [item(901, 2), item(902, 3)];
/** All of one day, after an older row, so that whichever of them go lie between survivors. */
const ofOneDay = (count) => Array.from({ length: count }, (_, id) => item(id, id === 0 ? 2 : 30));
const quiet = { new: 0, amended: 0, withdrawn: 0, asked: 0, open: [], codes: [] };
const feed = source({ url_template: 'http://127.0.0.1/feed', order: 'newest_first' });
const teams = (...team) => source({ url_template: 'http://127.0.0.1/{team}?a={from}&b={to}', partitions: { team } });

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  test('rows that share a key are all kept, the warning names what tells them apart, and nothing is asked', async () => {
    const b = bench(database());
    const served = [item(1, 3, { side: 'buy' }), item(1, 3, { side: 'sell' }), item(1, 60, { side: 'buy' })];
    const windows = [days(0, 50), days(50, 100)];
    const first = await b.run([...served, served[0]], windows);
    expect(first).toMatchObject({ ...quiet, new: 3, codes: ['key_collision'] });
    expect(first.warnings[0].message).toMatch(/id="1".*day \(1\), side \(1\)/);
    expect(await b.run(served, windows)).toMatchObject(quiet);
    expect(await b.current()).toEqual(sorted(served));
  });

  test('A, B, A is three versions of one record, each starting where the last ends', async () => {
    const b = bench(database());
    await b.run([item(1, 3)]);
    for (const amount of [2, 1]) expect(await b.run([item(1, 3, { amount })])).toMatchObject({ ...quiet, amended: 1 });
    const history = await b.history();
    expect(history.map(({ amount, _record_id }) => [amount, _record_id])).toEqual(['1', '2', '1'].map((a) => [a, '1']));
    expect(history.map((row) => row._valid_to)).toEqual([history[1]._valid_from, history[2]._valid_from, null]);
  });

  test('an arrival amends the missed row that it is most like', async () => {
    const b = bench(database());
    const pair = (amount) => ['x', 'y', 'z'].map((side, index) => item(1, 3, { side, amount: amount + index }));
    await b.run(pair(10));
    expect(await b.run(pair(20))).toMatchObject({ ...quiet, amended: 3 });
    expect(await b.query(`select distinct _record_id, _raw ->> 'side' from $view_history`)).toHaveLength(3);
  });

  test('a stored row in another window is asked for, and its key waits until then', async () => {
    const b = bench(database());
    await b.run([item(1, 3), item(2, 4)]);
    const run = await b.start();
    await b.put(run, days(50, 100), [item(1, 60), item(2, 60)]);
    expect((await b.store.settle(b.optionsOf(run))).records).toEqual({ new: 0, amended: 0, withdrawn: 0 });
    expect((await b.store.refetchRequests(b.optionsOf(run))).map(({ span }) => span)).toEqual([days(3, 5)]);
    const served = [item(1, 60), item(2, 4), item(2, 60)];
    expect(await b.run(served, [])).toMatchObject({ new: 1, amended: 1, asked: 1, open: [] });
    expect(await b.current()).toEqual(sorted(served));
  });

  test.each(['truncated', 'accepted', 'out of reach'])('both are kept where the old day is %s', async (why) => {
    const first = bench(database());
    await first.run([item(1, 3)]);
    const b = why === 'out of reach' ? first.under({ sources: [source({ since: '2026-02-01' })] }) : first;
    if (b === first) await b.put(await b.start(), days(3, 4), [], { outcome: why });
    expect(await b.run([item(1, 60)], [days(50, 100)])).toMatchObject({ ...quiet, new: 1, codes: ['key_collision'] });
  });

  test('a cut answer withdraws nothing, and only the complete part of a verdict counts', async () => {
    const b = bench(database());
    await b.run([...SURVIVORS, item(1, 3), item(2, 70)]);
    const run = await b.start();
    const { answer } = await b.put(run, days(0, 100), SURVIVORS, { outcome: 'pending' });
    expect(await b.store.refetchRequests(b.optionsOf(run))).toEqual([]);
    const findings = [
      { span: days(0, 50), outcome: 'complete', evidence: 'interior' },
      { span: days(50, 100), outcome: 'split', evidence: 'cut' },
    ];
    await b.store.recordVerdicts([{ answer, findings }]);
    expect((await b.store.refetchRequests(b.optionsOf(run))).map(({ span }) => span)).toEqual([days(3, 4)]);
  });

  test('a change that only a cut answer saw is asked about, and is no collision', async () => {
    const b = bench(database());
    const run = await b.start();
    await b.put(run, days(0, 100), [item(1, 3)]);
    await b.put(run, days(0, 50), [item(1, 3, { amount: 2 })], { outcome: 'split' });
    expect(await b.store.refetchRequests(b.optionsOf(run))).toHaveLength(1);
    await b.put(run, days(2, 5), [item(1, 3, { amount: 2 })]);
    expect(await b.store.settle(b.optionsOf(run))).toEqual({
      records: { new: 1, amended: 0, withdrawn: 0 },
      warnings: [],
      misfits: [],
      held: [],
      retentions: [],
    });
    expect(await b.current()).toEqual([item(1, 3, { amount: 2 })]);
  });

  test('a withdrawal takes two misses, and a return takes back its record', async () => {
    const b = bench(database());
    await b.run([...SURVIVORS, item(1, 3)]);
    await b.put(await b.start(), days(0, 100), SURVIVORS);
    expect(await b.run([...SURVIVORS, item(1, 3)], [])).toMatchObject({ ...quiet, asked: 1 });
    expect(await b.run(SURVIVORS)).toMatchObject({ ...quiet, withdrawn: 1, asked: 1 });
    expect(await b.run([...SURVIVORS, item(1, 9)])).toMatchObject({ ...quiet, new: 1 });
    const [was, back] = (await b.history()).filter(({ id }) => id === '1');
    expect(back).toMatchObject({ _record_id: was._record_id, _first_seen: was._first_seen, _change: 'new' });
  });

  test('two answers that were under way together are one miss', async () => {
    const b = bench(database());
    await b.run([...SURVIVORS, item(1, 3)]);
    const run = await b.start();
    const [first, second] = [await b.begin(run), await b.begin(run)];
    await first(days(0, 100), SURVIVORS);
    await second(days(0, 50), SURVIVORS);
    expect((await b.store.settle(b.optionsOf(run))).records.withdrawn).toBe(0);
  });

  test('a row filed under the next day is not withdrawn by windows that end at its own', async () => {
    const b = bench(database());
    const served = [item(1, 9, { $filed: '2026-01-11' }), item(2, 8), item(3, 9)];
    await b.run(served);
    expect(await b.run(served, [days(10, 20), days(0, 10)])).toMatchObject(quiet);
    expect(await b.run(served, [days(0, 10), days(5, 10)])).toMatchObject({ ...quiet, asked: 1 });
  });

  test('a row later than now is amended by the answer that no longer holds it', async () => {
    const b = bench(database(), { fields: { day: 'timestamp' } });
    for (const amount of [1, 2]) {
      const run = await b.start();
      await b.put(run, { start: NOW - 1000, end: NOW }, [{ id: 1, day: '2026-06-15T18:00:00Z', amount }]);
      await b.store.settle(b.optionsOf(run));
    }
    expect((await b.history()).map(({ _state }) => _state)).toEqual(['replaced', 'current']);
  });

  test('a mass withdrawal is held back, also in later runs over other time, until it is allowed', async () => {
    const b = bench(database());
    await b.run(ofOneDay(50));
    const held = { ...quiet, codes: ['mass'] };
    expect(await b.run(ofOneDay(39))).toMatchObject(held);
    expect(await b.run(ofOneDay(39), [days(0, 5)])).toMatchObject({ ...held, asked: 1 });
    expect(await b.run(ofOneDay(39), [], { allowWithdrawals: true })).toMatchObject({ withdrawn: 11, codes: [] });
  });

  test.each([
    [20, 10],
    [55, 11],
  ])('of %i rows, %i may go at once', async (stored, withdrawn) => {
    const b = bench(database());
    await b.run(ofOneDay(stored));
    expect(await b.run(ofOneDay(stored - withdrawn))).toMatchObject({ withdrawn, codes: [] });
  });

  test('amending every row is no mass withdrawal', async () => {
    const b = bench(database());
    await b.run(many(2500));
    expect(await b.run(many(2500).map((row) => ({ ...row, amount: 2 })))).toMatchObject({ ...quiet, amended: 2500 });
  });

  test('nor is amending rows again whose amendments a killed run left waiting', async () => {
    const b = bench(database());
    const withAmount = (amount) => many(100).map((row) => (row.id % 2 ? { ...row, amount } : row));
    await b.run(many(100));
    await b.put(await b.start(), days(0, 100), withAmount(2));
    expect(await b.run(withAmount(3))).toMatchObject({ new: 0, amended: 50, withdrawn: 0, open: [], codes: [] });
    expect(await b.current()).toEqual(sorted(withAmount(3)));
  });

  test('withdrawn: ignore amends, and keeps what is no longer served', async () => {
    const b = bench(database(), { withdrawn: 'ignore' });
    await b.run(many(30));
    expect(await b.run([item(0, 0, { amount: 2 })])).toMatchObject({ ...quiet, amended: 1 });
    expect(await b.current()).toHaveLength(30);
  });

  test('a later source fills in, gives way, and does not bring back what the first withdrew', async () => {
    const b = bench(database(), { sources: [source(), source({ name: 'quick' })] });
    const serving = (main) => (stream) =>
      stream.source === 'quick' ? [item(1, 3, { from: 'quick' })] : [...main, ...SURVIVORS];
    expect(await b.run(serving([]))).toMatchObject({ ...quiet, new: 3 });
    expect(await b.run(serving([item(1, 3)]))).toMatchObject({ ...quiet, amended: 1 });
    expect(await b.run(serving([item(1, 3)]))).toMatchObject(quiet);
    expect(await b.query('select _source, _record_id from $view where id = 1')).toEqual([
      { _source: 'archive', _record_id: '3' },
    ]);
    expect(await b.run(serving([]))).toMatchObject({ new: 0, withdrawn: 1 });
    expect(await b.run(serving([]))).toMatchObject(quiet);
    expect(await b.current()).toEqual(sorted(SURVIVORS));
  });

  test('a source that is no longer listed keeps its rows, and ranks last', async () => {
    const b = bench(database(), { sources: [source(), source({ name: 'quick' })] });
    await b.run((stream) => (stream.source === 'quick' ? [item(1, 3)] : [item(1, 3), item(2, 3)]));
    expect(await b.under({ sources: [source({ name: 'quick' })] }).run([item(1, 3)])).toMatchObject({
      new: 0,
      open: [],
    });
    expect(await b.query('select _source from $view order by id')).toEqual([
      { _source: 'quick' },
      { _source: 'archive' },
    ]);
    await b.run([], []);
    expect(await b.query('select _source from $view')).toEqual([{ _source: 'archive' }, { _source: 'archive' }]);
  });

  test('a record is withdrawn only when no partition holds it', async () => {
    const b = bench(database(), { sources: [teams('a', 'b')] });
    const partitions = async () => (await b.query('select _partitions from $view')).map((row) => row._partitions);
    expect(await b.run([item(1, 3)])).toMatchObject({ ...quiet, new: 1 });
    expect(await partitions()).toEqual([['a', 'b']]);
    const amended = item(1, 3, { amount: 2 });
    expect(await b.run([amended])).toMatchObject({ ...quiet, amended: 1 });
    expect(await b.run(({ partition }) => (partition === 'b' ? [amended] : []))).toMatchObject({ ...quiet, asked: 1 });
    expect(await partitions()).toEqual([['b']]);
    expect(await b.run(SURVIVORS)).toMatchObject({ withdrawn: 1 });
  });

  test('with time_moves the latest time wins in any order, and nothing is asked or withdrawn', async () => {
    const b = bench(database(), { time_moves: true });
    const served = [item(1, 3), item(1, 9), item(2, 3), item(2, 60)];
    expect(await b.run(served, [days(50, 100), days(0, 50)])).toMatchObject({ ...quiet, new: 2 });
    expect(await b.run(served)).toMatchObject(quiet);
    expect(await b.store.countServed({ source: 'archive', partition: null }, days(0, 100))).toBe(2);
    expect(await b.run([item(1, 70)])).toMatchObject({ ...quiet, amended: 1 });
    expect(await b.run([item(1, 70, { amount: 2 })])).toMatchObject({ ...quiet, amended: 1 });
    expect(await b.current()).toEqual(sorted([item(1, 70, { amount: 2 }), item(2, 60)]));
  });

  test.each([true, false])('a tombstone withdraws its key until it is taken back (time_moves: %s)', async (moves) => {
    const b = bench(database(), { time_moves: moves, deleted: { field: 'gone', equals: 'yes' } });
    const [row, tombstone] = [item(1, 3), item(1, 3, { gone: 'yes' })];
    expect(await b.run([row, item(2, 3, { gone: 'yes' })])).toMatchObject({ ...quiet, new: 1 });
    expect(await b.run([tombstone])).toMatchObject({ ...quiet, withdrawn: 1 });
    expect(await b.run([tombstone])).toMatchObject(quiet);
    expect(await b.run([row])).toMatchObject({ ...quiet, new: 1 });
    expect(await b.run([row, tombstone])).toMatchObject({ ...quiet, withdrawn: 1 });
    expect(await b.run([row, tombstone])).toMatchObject(quiet);
  });

  test('in a feed an arrival replaces the row of its key, and nothing is withdrawn', async () => {
    const b = bench(database(), { sources: [feed] });
    const twins = [item(3, 4), item(3, 60)];
    await b.run([item(1, 3), item(2, 4), ...twins], [days(50, 100), days(0, 50)]);
    expect(await b.run([item(1, 90)], [days(80, 100)])).toMatchObject({ ...quiet, amended: 1 });
    expect(await b.run([])).toMatchObject(quiet);
    expect(await b.current()).toEqual(sorted([item(1, 90), item(2, 4), ...twins]));
  });

  test('a row from deeper in a feed does not replace a newer one of its key', async () => {
    const b = bench(database(), { sources: [feed] });
    await b.run([item(1, 90)]);
    expect(await b.run([item(1, 90), item(1, 3)], [days(50, 100), days(0, 50)])).toMatchObject({ new: 1, amended: 0 });
  });

  test('a catalogue is compared whole', async () => {
    const b = bench(database(), { time: undefined, sources: [source({ url_template: 'http://127.0.0.1/all' })] });
    await b.run([{ id: 1 }, { id: 2 }, { id: 3 }], [null]);
    const served = [{ id: 1 }, { id: 2, amount: 5 }];
    expect(await b.run(served, [null])).toMatchObject({ ...quiet, amended: 1, withdrawn: 1, asked: 1 });
    expect(await b.current()).toEqual(sorted(served));
  });

  test('a row with an unreadable time is held against the window that brought it', async () => {
    const b = bench(database());
    const odd = (amount) => [{ id: 1, day: 'soon', amount, $filed: '2026-01-20' }];
    const warned = { ...quiet, codes: ['unreadable_value'] };
    await b.run(odd(1), [days(0, 50)]);
    expect(await b.run(odd(1), [days(0, 30), days(30, 100)])).toMatchObject(warned);
    expect(await b.run(odd(2), [days(10, 30)])).toMatchObject({ ...warned, amended: 1, asked: 1 });
    expect(
      await b.run(
        SURVIVORS.map((row) => ({ ...row, day: '2026-01-15' })),
        [days(0, 20), days(20, 40)],
      ),
    ).toMatchObject({ withdrawn: 1, open: [] });
  });
});
