import { expect, test } from 'vitest';
import { acceptGaps } from '../../src/operations/gaps/gaps.js';
import { probeSources } from '../../src/operations/probe/probe.js';
import { verifyAgainstSources } from '../../src/operations/verify/verify-sources.js';
import { planRun } from '../../src/sync/dry-run.js';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { json, status } from '../support/server.js';
import { archiveHarness, codesOf, daysAgo, daysOf, idsOf, plusDays, rowsOn, rowsOver, TODAY } from './harness.js';

const YEAR = { from: '2020', to: '2020' };
const year = (perDay = 2) => rowsOver('2020-01-01', '2020-12-31', perDay);

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);
  const archive = (...args) => archiveHarness(database(), ...args);

  test('a round cap is named in the summary and the ledger, and costs no row', async () => {
    const rows = year(3);
    const items = await archive({ rows, cap: 200 });
    const summary = await items.run(YEAR);
    expect(summary).toMatchObject({
      complete: true,
      records: { new: rows.length, unchanged: 0 },
      requests: items.site.requests.length,
    });
    expect(codesOf(summary)).toEqual(['round_count']);
    expect(await items.ids()).toEqual(idsOf(rows));
    const { store, dataset } = items.session();
    expect(
      (await store.ledger({ source: 'archive', partition: null })).some(({ evidence }) =>
        evidence.includes('round_count'),
      ),
    ).toBe(true);
    expect((await store.sourceState(dataset.sources[0])).learned).toEqual({ rowCap: 200, keeps: 'oldest' });
  });

  test('wide windows that come back empty raise an alarm, and the limit is remembered', async () => {
    const rows = year();
    const items = await archive({ rows, answer: ({ days }) => (days > 30 ? json({ data: [] }) : undefined) });
    expect(codesOf(await items.run(YEAR))).toEqual(['wider_returned_fewer']);
    expect(await items.ids()).toEqual(idsOf(rows));
    expect((await planRun(items.session(), { ...YEAR, refetch: true })).windows.length).toBeGreaterThanOrEqual(13);
  });

  test('a day over an odd cap stays truncated when it is asked for alone, until it is accepted', async () => {
    const items = await archive({ rows: [...year(), ...rowsOn('2020-07-01', 90, 9000)], cap: 73 });
    const gap = [['2020-07-01', '2020-07-02', 'truncated']];
    expect(daysOf((await items.run(YEAR)).gaps)).toEqual(gap);
    expect(daysOf((await items.gaps()).gaps)).toEqual(gap);
    const accepted = await acceptGaps(items.session(), {}, 'no more to be had');
    expect(accepted).toMatchObject({
      complete: true,
      accepted: [{ outcome: 'truncated', reason: 'no more to be had' }],
    });
    expect(await items.run(YEAR)).toMatchObject({ complete: true, requests: 0 });
  });

  test('a single day at an unknown cap is found out by a wider window', async () => {
    const items = await archive({ rows: [...year(), ...rowsOn('2020-07-01', 90, 9000)], cap: 73 });
    expect(daysOf((await items.run({ from: '2020-07-01', to: '2020-07-01' })).gaps)).toEqual([
      ['2020-07-01', '2020-07-02', 'truncated'],
    ]);
  });

  test.each([
    [['a', 'b', 'c'], []],
    [['a', 'b'], [['2020-07-01', '2020-07-02', 'truncated']]],
  ])('split_by %j', async (values, gaps) => {
    const rows = [...year(1), ...rowsOn('2020-07-01', 150, 9000)];
    const answer = ({ board }, all) =>
      json({ data: all.filter(({ id }) => !board || board === 'abc'[id % 3]).slice(0, 100) });
    const items = await archive({ rows, answer }, { window: { split_by: { board: values } } });
    expect(daysOf((await items.run(YEAR)).gaps)).toEqual(gaps);
    if (gaps.length === 0) expect(await items.ids()).toEqual(idsOf(rows));
  });

  test('a bad day is the only gap, and gaps closes it', async () => {
    const state = {
      rows: year(),
      answer: ({ from, to }) => (from <= '2020-03-10' && '2020-03-10' <= to ? status(500) : undefined),
    };
    const items = await archive(state, { http: { retries: 0 } });
    const summary = await items.run(YEAR);
    expect(daysOf(summary.gaps)).toEqual([['2020-03-10', '2020-03-11', 'failed']]);
    expect(summary).toMatchObject({ complete: false, windows: { failed: 1 }, repair: ['backfill gaps'] });
    state.answer = undefined;
    expect(await items.gaps()).toMatchObject({ complete: true, requests: 1 });
    expect(await items.ids()).toEqual(idsOf(state.rows));
  });

  test('a failure over covered time is no gap, and no success either', async () => {
    const state = { rows: year() };
    const items = await archive(state, { http: { retries: 0 } });
    await items.run(YEAR);
    state.answer = () => status(503);
    const summary = await items.run({ from: '2020-05-05', to: '2020-05-05', refetch: true });
    expect(summary).toMatchObject({
      complete: false,
      gaps: [],
      repair: ['backfill --from 2020-05-05 --to 2020-05-05 --refetch'],
    });
    expect(daysOf(summary.unconfirmed)).toEqual([['2020-05-05', '2020-05-06', 'failed']]);
  });

  test('a source that blocks is left alone after three windows', async () => {
    const items = await archive({ rows: [], answer: () => status(403) });
    const summary = await items.run({ from: '2006' });
    expect(summary).toMatchObject({ complete: false, requests: 3, windows: { blocked: 3, complete: 0 } });
    expect(summary.gaps.at(-1)).toMatchObject({ outcome: 'blocked', reason: expect.stringContaining('403') });
  });

  test('days that a source refuses cost no other days', async () => {
    const rows = year();
    const items = await archive({ rows, answer: ({ to }) => (to >= '2020-12-29' ? status(403) : undefined) });
    expect(daysOf((await items.run(YEAR)).gaps)).toEqual([['2020-12-29', '2021-01-01', 'blocked']]);
    expect(await items.ids()).toEqual(idsOf(rows.filter(({ day }) => day < '2020-12-29')));
  });

  test('an update of a quiet source has evidence, and of a blank one a gap', async () => {
    const state = { rows: rowsOver(daysAgo(200), daysAgo(100), 2) };
    const items = await archive(state);
    await items.run({ from: daysAgo(200) });
    items.passDays(1);
    expect(await items.run()).toMatchObject({ complete: true, requests: 3, evidence: { few_rows: 1, reach: 1 } });
    state.answer = () => json({ data: [] });
    items.passDays(1);
    const summary = await items.run();
    expect([summary.complete, codesOf(summary)]).toEqual([false, ['blank_source']]);
  });

  test('a source that gains a row at every request is not taken for a capped one', async () => {
    const rows = rowsOver(daysAgo(40), TODAY, 3);
    const answer = () => void rows.push({ id: 9000 + rows.length, day: TODAY });
    const summary = await (await archive({ rows, answer })).run({ from: daysAgo(40) });
    expect([summary.complete, codesOf(summary)]).toEqual([true, []]);
    expect(summary.requests).toBeLessThanOrEqual(8);
  });

  test('a partition with no records is complete where another has some', async () => {
    const rows = year(1);
    const items = await archive({ rows, answer: ({ team }) => (team === 'none' ? json({ data: [] }) : undefined) });
    Object.assign(items.config.sources[0], {
      url_template: `${items.site.url}/api?team={team}&from={from}&to={to}`,
      partitions: { team: ['none', 'all'] },
    });
    expect((await items.run(YEAR)).complete).toBe(true);
    expect(await items.ids()).toEqual(idsOf(rows));
  });

  test('rows that a source files under the next day are neither withdrawn nor asked about for ever', async () => {
    const rows = year(3);
    const filedOn = ({ id, day }) => (id % 2 ? plusDays(day, 1) : day);
    const answer = ({ from, to }) => json({ data: rows.filter((row) => from <= filedOn(row) && filedOn(row) <= to) });
    const items = await archive({ rows, answer });
    await items.run({ from: '2020', to: '2021-01' });
    expect(await items.run({ from: '2020-03', to: '2020-10', refetch: true })).toMatchObject({
      complete: true,
      records: { withdrawn: 0 },
    });
    expect(await items.ids()).toEqual(idsOf(rows));
  });

  test.each([
    ['are real', (rows) => [...rows, ...rows.filter(({ id }) => id % 90 === 0)], 10],
    [
      'stand in for a lost day',
      (rows, days) => rows.map((row) => (days > 40 && row.day === '2020-05-05' ? rows[0] : row)),
      25,
    ],
  ])('a total that is reached by copies which %s', async (_, serve, mostRequests) => {
    const rows = year(3);
    const answer = ({ days }, matching) => json({ total: serve(matching, days).length, data: serve(matching, days) });
    const items = await archive({ rows, answer }, { total: 'total' });
    expect((await items.run(YEAR)).requests).toBeLessThanOrEqual(mostRequests);
    expect(await items.ids()).toEqual(idsOf(rows));
  });

  test('several bad days in a row are not taken for an outage', async () => {
    const answer = ({ from, to }) => (from <= '2020-03-15' && '2020-03-10' <= to ? status(500) : undefined);
    const items = await archive({ rows: year(), answer }, { http: { retries: 0 } });
    expect(daysOf((await items.run(YEAR)).gaps)).toEqual([['2020-03-10', '2020-03-16', 'failed']]);
  });

  test('gaps outside what was ever asked for adds nothing to it', async () => {
    const items = await archive({ rows: year() });
    await items.gaps();
    await items.run(YEAR);
    await items.gaps({ from: '2024' });
    expect(await items.list()).toMatchObject({ gaps: [], range: { end: '2021-01-01T00:00:00.000Z' } });
  });

  test('a changed query stops an update, and --keep-coverage keeps the ledger', async () => {
    const items = await archive({ rows: year() });
    await items.run(YEAR);
    items.config.sources[0].url_template += '&lang=en';
    await expect(items.run()).rejects.toThrow(/--keep-coverage/);
    expect((await items.list()).complete).toBe(false);
    expect(await items.run({ ...YEAR, keepCoverage: true })).toMatchObject({ complete: true, requests: 0 });
  });

  test('stale_after fails a run that reaches today', async () => {
    const items = await archive({ rows: rowsOver(daysAgo(60), daysAgo(20), 2) }, { stale_after: '7d' });
    expect((await items.run({ from: daysAgo(60), to: daysAgo(30) })).complete).toBe(true);
    const summary = await items.run();
    expect([summary.complete, summary.gaps, codesOf(summary)]).toEqual([false, [], ['stale_source']]);
  });

  test('lookback: auto reaches back for as long as it finds records, and audits an older window', async () => {
    const rows = rowsOver(daysAgo(900), TODAY, 1);
    const items = await archive({ rows }, {}, { lookback: 'auto' });
    await items.run({ from: daysAgo(900) });
    rows.push(...[10, 50, 80, 110, 160, 250].flatMap((days) => rowsOn(daysAgo(days), 1, 9000 + days)));
    items.passDays(1);
    expect((await items.run()).records.new).toBe(6);
    rows.push(...rowsOn(daysAgo(880), 1, 20_000));
    for (let update = 0; update < 6; update++) {
      items.passDays(1);
      await items.run();
    }
    expect(await items.ids()).toEqual(idsOf(rows));
  });

  test.each([
    [{ cap: 137 }, { row_cap: 137, max_span_days: null }],
    [{ answer: ({ days }) => (days > 31 ? status(400) : undefined) }, { row_cap: null, max_span_days: 31 }],
    [{ answer: ({ days }) => (days > 20 ? json({ data: [] }) : undefined) }, { row_cap: null, max_span_days: 20 }],
    [{}, { row_cap: null, max_span_days: null }],
  ])('probe %#', async (limits, found) => {
    const items = await archive({ rows: year(3), ...limits });
    expect((await probeSources(items.session(), YEAR)).sources).toMatchObject([{ ...found, problem: null }]);
    expect(await items.records()).toEqual([]);
  });

  test("verify finds a hole by the source's total, and repairs that month", async () => {
    const rows = year();
    const items = await archive({ rows }, { total: 'total' });
    await items.run(YEAR);
    rows.push(...rowsOn('2020-05-17', 2, 9000));
    const { checks } = await verifyAgainstSources(items.session(), {});
    expect(checks.filter(({ ok }) => !ok).map(({ period, expected, actual }) => [period, expected - actual])).toEqual([
      ['2020-05', 2],
    ]);
    expect((await verifyAgainstSources(items.session(), { repair: true })).ok).toBe(true);
    expect(await items.ids()).toEqual(idsOf(rows));
  });
});
