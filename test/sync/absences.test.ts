import { describe, expect, test } from 'vitest';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { json } from '../support/server.js';
import { archiveHarness, codesOf, daysAgo, daysOf, idsOf, plusDays, rowsOver, TODAY } from './harness.js';

const EMPTY = json({ data: [] });

describe.skipIf(!hasPostgres)('what a source no longer serves', () => {
  const database = sharedDatabase('server');

  /** An archive that is loaded from `days` ago. `update(n)` serves what `serves` leaves of it on day n, and updates. */
  async function living(days, { source = {}, dataset = {}, perDay = 6, keeps = Infinity } = {}) {
    const all = rowsOver(daysAgo(days), daysAgo(-120), perDay);
    const upTo = (n) => all.filter(({ day }) => day <= daysAgo(-n));
    const state = { rows: upTo(0) };
    const items = await archiveHarness(database(), state, source, dataset);
    await items.run({ from: daysAgo(days) });
    let today = 0;
    const update = (n, serves = () => true, options = {}) => {
      items.passDays(n - today);
      today = n;
      state.rows = upTo(n).filter((row) => serves(row) && (keeps === Infinity || row.day > daysAgo(keeps - n)));
      items.site.requests.length = 0;
      return items.run(options);
    };
    return { items, state, upTo, update };
  }

  test('eight deletions among served rows are withdrawn at once, in few requests', async () => {
    const { upTo, update } = await living(60, { source: { total: 'total' } });
    const gone = Array.from({ length: 8 }, (_, n) => upTo(0).find(({ day }) => day === daysAgo(3 + 3 * n)).id);
    const summary = await update(1, ({ id }) => !gone.includes(id));
    expect(summary).toMatchObject({ complete: true, records: { withdrawn: 8 }, warnings: [] });
    expect(summary.requests).toBeLessThanOrEqual(3);
  });

  test('a retention inside the lookback drains nothing, is said once a day, and ends the asking there', async () => {
    const { items, upTo, update } = await living(19, { keeps: 20 });
    for (const n of [1, 2, 3]) {
      const summary = await update(n);
      expect([summary.complete, codesOf(summary)]).toEqual([true, ['retention']]);
    }
    expect(codesOf(await update(3.1))).toEqual([]);
    expect(await items.ids()).toEqual(idsOf(upTo(3)));
  });

  test('updates under a retention read no whole ledger, and the fold keeps one entry for it', async () => {
    const { items, update } = await living(19, { keeps: 20, source: { total: 'total' } });
    const { session } = items;
    let wholeReads = 0;
    items.session = () => {
      const { store, ...rest } = session();
      const wholeLedger = (stream) => store.wholeLedger(stream).finally(() => wholeReads++);
      return { ...rest, store: { ...store, wholeLedger } };
    };
    for (let n = 1; n <= 7; n += 0.5) expect((await update(n)).complete).toBe(true);
    const ledger = await session().store.ledger({ source: 'archive', partition: null });
    expect(wholeReads).toBe(0);
    expect(ledger.filter(({ outcome }) => outcome === 'expired').length).toBeLessThan(6);
  });

  test('a retention beyond the lookback is no blank source, and later updates do not go back there', async () => {
    const { items, upTo, update } = await living(399, { keeps: 400, perDay: 2, dataset: { lookback: 'auto' } });
    for (const n of [30, 31, 32, 33]) expect((await update(n)).complete).toBe(true);
    await update(34);
    expect(items.site.requests.filter(({ query }) => query.to < daysAgo(375))).toEqual([]);
    expect(await items.ids()).toEqual(idsOf(upTo(34)));
  });

  test('a pause longer than the retention leaves a gap that stays until it is accepted', async () => {
    const { items, update } = await living(19, { keeps: 20 });
    const summary = await update(50);
    expect(daysOf(summary.gaps)).toEqual([[TODAY, daysAgo(-31), 'truncated']]);
    expect(summary).toMatchObject({ complete: false, records: { withdrawn: 0 }, advice: [{ code: 'out_of_reach' }] });
    expect(daysOf((await items.gaps()).gaps)).toEqual(daysOf(summary.gaps));
    expect((await update(51)).complete).toBe(false);
  });

  test('oldest rows that come back end the retention', async () => {
    const { items, upTo, update } = await living(20);
    expect(codesOf(await update(1, ({ day }) => day > daysAgo(15)))).toContain('retention');
    await update(2);
    const gone = upTo(0).find(({ day }) => day === daysAgo(17)).id;
    expect((await update(3, ({ id }) => id !== gone)).records.withdrawn).toBe(1);
    expect(await items.ids()).toEqual(idsOf(upTo(3)).filter((id) => id !== gone));
  });

  test('a pause longer than `covers` is a gap, unless another source has that time', async () => {
    const { items, update } = await living(10, { source: { covers: '11d' }, dataset: { lookback: '2d' } });
    expect(daysOf((await update(30)).gaps)).toEqual([[TODAY, daysAgo(-19), 'truncated']]);
    const [limited] = items.config.sources;
    items.config = {
      ...items.config,
      sources: [
        limited,
        { ...limited, name: 'whole', covers: undefined, url_template: `${limited.url_template}&all=1` },
      ],
    };
    expect((await update(31)).complete).toBe(true);
  });

  test('a blank stretch is held and asked for again beyond the lookback, and nothing advises withdrawing it', async () => {
    const { items, upTo, update } = await living(60);
    const blank = await update(1, ({ day }) => day < daysAgo(30) || day > daysAgo(27));
    expect(blank).toMatchObject({ complete: false, repair: ['backfill gaps'], records: { withdrawn: 0 } });
    expect([codesOf(blank), daysOf(blank.unconfirmed)]).toEqual([
      ['rows_held'],
      [[daysAgo(30), daysAgo(26), 'failed']],
    ]);
    expect(await update(6)).toMatchObject({ complete: true, warnings: [] });
    expect(await items.ids()).toEqual(idsOf(upTo(6)));
  });

  test('a day that stays blank is withdrawn after a week', async () => {
    const { upTo, update } = await living(60);
    const serves = ({ day }) => day !== daysAgo(29);
    for (const n of [1, 7]) expect((await update(n, serves)).records.withdrawn).toBe(0);
    expect(await update(9, serves)).toMatchObject({
      complete: true,
      records: { withdrawn: upTo(0).filter((row) => !serves(row)).length },
    });
  });

  test('the newest rows are held until a newer one is served', async () => {
    const { upTo, update } = await living(20, { dataset: { fields: { day: 'timestamp' } } });
    const lagging = await update(1, ({ day }) => day < daysAgo(4));
    expect([lagging.records.withdrawn, codesOf(lagging)]).toEqual([0, ['rows_held']]);
    expect((await update(9, ({ day }) => day < daysAgo(4))).records.withdrawn).toBe(0);
    const lost = upTo(0).filter(({ day }) => day === TODAY).length;
    await update(10);
    await update(11, ({ day }) => day !== TODAY);
    expect((await update(19, ({ day }) => day !== TODAY)).records.withdrawn).toBe(lost);
  });

  test('a row of a day whose other rows have moved is withdrawn at once', async () => {
    const { items, state, upTo } = await living(20);
    const [gone, ...moved] = upTo(0).filter(({ day }) => day === daysAgo(9));
    state.rows = upTo(0).flatMap((row) =>
      row === gone ? [] : moved.includes(row) ? { ...row, day: plusDays(row.day, 1) } : row,
    );
    expect((await items.run()).records).toMatchObject({ new: 0, amended: moved.length, withdrawn: 1 });
  });

  test('under `withdrawn: ignore`, a row that was absent and comes back on another day is one record', async () => {
    const { items, state, upTo, update } = await living(20, { dataset: { withdrawn: 'ignore' } });
    const row = upTo(0).find(({ day }) => day === daysAgo(9));
    await update(1, (other) => other !== row);
    state.rows.push({ ...row, day: TODAY });
    expect((await items.run()).records).toMatchObject({ new: 0, amended: 1 });
  });

  test('one empty answer covers nothing beside stored rows, also for a single day', async () => {
    const { items, state, upTo, update } = await living(20, { dataset: { lookback: 0 } });
    let blanks = 0;
    state.answer = () => (blanks-- > 0 ? EMPTY : undefined);
    for (const n of [0.5, 1.5, 30]) {
      blanks = 1;
      expect((await update(n)).complete).toBe(true);
      expect(await items.ids()).toEqual(idsOf(upTo(n)));
    }
  });

  test('a day that empties every window over it is the only gap, and `gaps` does not erase it', async () => {
    const { items, state, upTo, update } = await living(20);
    const bad = daysAgo(-3);
    state.answer = ({ from, to }) => (from <= bad && bad <= to ? EMPTY : undefined);
    const expected = [[bad, plusDays(bad, 1), 'failed']];
    expect(daysOf((await update(8)).gaps)).toEqual(expected);
    expect(daysOf((await items.gaps()).gaps)).toEqual(expected);
    state.answer = undefined;
    expect((await items.gaps()).complete).toBe(true);
    expect(await items.ids()).toEqual(idsOf(upTo(8)));
  });
});
