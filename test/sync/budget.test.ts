import { range } from 'd3-array';
import { describe, expect, test, vi } from 'vitest';
import { HOUR } from '../../src/core/duration.js';
import { planRun } from '../../src/sync/dry-run.js';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { json, serve } from '../support/server.js';
import { archiveHarness, daysAgo, harness, idsOf, rowsOn, rowsOver } from './harness.js';

const from = daysAgo(200);
const window = { max: '10d' };
const outcomesOf = ({ gaps }) => [...new Set(gaps.map(({ outcome }) => outcome))];

describe.skipIf(!hasPostgres)('budgets', () => {
  const database = sharedDatabase('server');
  const rows = rowsOver(from, daysAgo(0), 2);

  test('two datasets share the quota of their host, and are told when to come back', async () => {
    const source = { window, http: { delay: 0, quota: { requests: 16, per: '1d' } } };
    const items = await archiveHarness(database(), { rows }, source);
    const other = harness(database(), items.config);
    const [first] = await Promise.all([items.run({ from }), other.run({ from })]);
    await items.gaps();
    expect(items.site.requests.length).toBeLessThanOrEqual(16);
    expect(first).toMatchObject({ complete: false, warnings: [], budget: { limit: 'quota' } });
    expect(outcomesOf(first)).toEqual(['not_tried']);
    expect(Math.round((Date.parse(first.budget.come_back) - items.now()) / 3_600_000)).toBe(24);

    for (let day = 1; day <= 3; day++) {
      items.passDays(1.01);
      expect((await items.run()).requests).toBeLessThanOrEqual(16);
    }
    expect(await items.ids()).toEqual(idsOf(rows));
  });

  test('the end of the time ends a wait for another run', async () => {
    const items = await archiveHarness(database(), { rows });
    const { store, signal, emit } = items.session();
    const waiting = store.withLease({ purpose: 'other', signal, emit }, () => items.run({ from, maxTime: '100ms' }));
    await expect(waiting).rejects.toThrow('--max-time is used up');
    expect(items.site.requests).toEqual([]);
  });

  test('retries count, and a refused one is no failure', async () => {
    const state = { rows, answer: () => ({ status: 503, body: '' }) };
    const items = await archiveHarness(database(), state, { http: { delay: 0, retries: 5, backoff: '1ms' } });
    const summary = await items.run({ from, maxRequests: 3 });
    expect([items.site.requests.length, outcomesOf(summary), summary.warnings]).toEqual([3, ['not_tried'], []]);
  });

  test('a budget that can prove nothing says so', async () => {
    const items = await archiveHarness(database(), { rows }, { window });
    expect((await items.run({ from, maxRequests: 1 })).budget).toMatchObject({ least_requests: 4 });
    expect(await items.run({ from, maxRequests: 4 })).toMatchObject({ budget: { least_requests: null } });
  });

  test('time that late records point to is named, with its repair, if the budget ends before it', async () => {
    const state = { rows: rowsOver(from, daysAgo(0), 2) };
    const items = await archiveHarness(database(), state, { total: 'total', window }, { lookback: 'auto' });
    await items.run({ from });
    state.rows.push(...rowsOn(daysAgo(55), 1, 9000), ...rowsOn(daysAgo(90), 1, 9001));

    items.passDays(1);
    const summary = await items.run({ maxRequests: 12 });
    const [, first, last] = /^backfill --from (\S+) --to (\S+) --refetch$/.exec(summary.repair.at(-1));
    expect(summary.unconfirmed).toMatchObject([{ outcome: 'not_tried', start: expect.stringContaining(first) }]);
    expect(await items.ids()).not.toContain(9001);
    expect((await items.run({ from: first, to: last, refetch: true })).complete).toBe(true);
    expect(await items.ids()).toEqual(idsOf(state.rows));
  });

  test('the end of the time breaks off a request that hangs', async () => {
    const site = await serve(() => new Promise(() => {}));
    const summary = await harness(database(), configOf(sourceAt(site.url))).run({ from, maxTime: '300ms' });
    expect([summary.budget.limit, outcomesOf(summary)]).toEqual(['max_time', ['not_tried']]);
  });

  test('detail pages are kept from run to run', async () => {
    const listed = Array.from({ length: 12 }, (_, id) => ({ id, day: from, amount: id }));
    const site = await serve(({ path }) => json(path === '/list' ? { data: listed } : { note: path }));
    const detail = { url_template: `${site.url}/item/{id}`, map: { note: 'note' } };
    const source = { name: 'list', url_template: `${site.url}/list`, records: 'data', detail, http: { delay: 0 } };
    const items = harness(database(), configOf(source));
    const completes = [];
    for (let run = 0; run < 3; run++) completes.push((await items.run({ maxRequests: 6 })).complete);
    expect([completes, site.requests.length]).toEqual([[false, false, true], 15]);
  });

  test('newest first holds where cut answers keep their oldest rows', async () => {
    const items = await archiveHarness(database(), { rows: rowsOver(from, daysAgo(0), 6), cap: 30 });
    const { gaps } = await items.run({ from, maxRequests: 25, newestFirst: true });
    expect(gaps.at(-1).end < daysAgo(15)).toBe(true);
  });

  test('a scan that has ended keeps no requests from the one that waits for it', async () => {
    const all = rowsOver(daysAgo(90), daysAgo(0), 6);
    // Two scans end together, while a fourth waits.
    const site = await serve(({ query: { from, to, shop } }) =>
      json({ data: all.filter(({ day }) => from <= day && day <= to).map((row) => ({ ...row, shop })) }),
    );
    const url_template = `${site.url}/items?from={from}&to={to}&shop={shop}`;
    const partitions = { shop: ['a', 'b', 'c', 'd'] };
    const source = sourceAt(site.url, {
      url_template,
      partitions,
      lookback: '30d',
      http: { delay: 0, concurrency: 2 },
    });
    const items = harness(database(), configOf(source, { key: ['shop', 'id'], fields: { shop: 'text' } }));
    await items.run({ from: daysAgo(60) });
    items.pass(2 * HOUR);
    const { requests } = await items.run();
    for (const _ of range(4)) {
      items.pass(2 * HOUR);
      expect(await items.run({ maxRequests: requests + 3 })).toMatchObject({ complete: true, requests });
    }
  });

  test('a dry run estimates the requests', async () => {
    const items = await archiveHarness(database(), { rows }, { window });
    const { estimate } = await planRun(items.session(), { from });
    const { requests } = await items.run({ from });
    expect(Math.abs(estimate.requests - requests)).toBeLessThanOrEqual(4);
  });

  test('a dry run counts one request for each partition of an update, and reads the store for none', async () => {
    const all = range(-3, 90).flatMap((ago) => rowsOn(daysAgo(ago), 1, 100 + ago));
    const site = await serve(({ query: { from, to, shop } }) =>
      json({ data: all.filter(({ day }) => from <= day && day <= to).map((row) => ({ ...row, shop })) }),
    );
    const partitions = { shop: range(20).map((n) => `s${n}`) };
    const url_template = `${site.url}/items?from={from}&to={to}&shop={shop}`;
    const source = sourceAt(site.url, { url_template, partitions, lookback: '7d' });
    const items = harness(database(), configOf(source, { key: ['shop', 'id'], fields: { shop: 'text' } }));
    await items.run({ from: daysAgo(60) });
    items.passDays(1);
    const session = items.session();
    const reads = vi.spyOn(session.store, 'sourceState');
    const { estimate } = await planRun(session, {});
    expect(reads.mock.calls.length).toBeLessThan(5);
    expect(estimate.requests).toBe(22);
    expect(Math.abs((await items.run()).requests - 22)).toBeLessThanOrEqual(2);
  });

  test('a warning that failOn names makes the run incomplete, and its rows are kept', async () => {
    const items = await archiveHarness(database(), { rows, cap: 100 });
    await expect(items.run({ from, failOn: ['round_cuont'] })).rejects.toThrow(/round_count/);
    const summary = await items.run({ from, failOn: ['round_count', 'retention'] });
    expect(summary).toMatchObject({ complete: false, gaps: [], failed_on: ['round_count'] });
    expect(await items.ids()).toEqual(idsOf(rows));
  });
});
