import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { verifyAgainstSources } from '../../src/operations/verify/verify-sources.js';
import { verifyTotals } from '../../src/operations/verify/verify-totals.js';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, sharedDatabase } from '../support/databases.js';
import { json, serve } from '../support/server.js';
import { archiveHarness, codesOf, harness, idsOf, rowsOn, rowsOver } from './harness.js';

const database = sharedDatabase(hasPostgres ? 'server' : 'embedded');
const JANUARY = { from: '2020-01', to: '2020-01' };
const DAY = '2020-01-15';

const copiesOf = async (dataset) => (await dataset.records()).map(({ _copies }) => _copies);
const counts = async (dataset) =>
  (await verifyAgainstSources(dataset.session(), {})).checks.map(({ expected, actual }) => [expected, actual]);

test('equal rows are one record, whose count follows the source', async () => {
  const [fare, other] = rowsOn(DAY, 2, 1);
  const state = { rows: [fare, fare, fare, other] };
  const dataset = await archiveHarness(database(), state, { total: 'total' });
  await dataset.run(JANUARY);
  expect(await copiesOf(dataset)).toEqual([3, 1]);
  const view = sql`select _copies from ${sql.id('backfill', dataset.session().dataset.name)} order by id`;
  expect((await view.execute(database().db)).rows).toEqual([{ _copies: 3 }, { _copies: 1 }]);
  expect(await counts(dataset)).toEqual([[4, 4]]);

  const { dir, write } = project();
  write('totals.csv', 'period,expected\n2020,4\n');
  const { checks } = await verifyTotals(database(), dataset.session(), join(dir, 'totals.csv'));
  expect(checks).toMatchObject([{ actual: 2, copies: 2, note: expect.stringContaining('the whole difference') }]);

  state.rows = [fare, other];
  await dataset.run({ ...JANUARY, refetch: true });
  expect(await copiesOf(dataset)).toEqual([undefined, undefined]);
});

test('rows that differ only outside `map` are copies, and the field is named', async () => {
  const rows = ['Buy', 'Pledge'].map((mode) => ({ id: 1, day: DAY, amount: 5, deal: { mode } }));
  const map = { id: 'id', day: 'day', amount: 'amount' };
  const dataset = await archiveHarness(database(), { rows }, { total: 'total', map });
  const summary = await dataset.run(JANUARY);
  expect(await copiesOf(dataset)).toEqual([2]);
  expect(codesOf(summary)).toEqual(['merged_rows']);
  expect(summary.warnings[0].message).toContain('in deal.mode.');
});

test.each([
  [
    'a row that comes again on a later page is no copy',
    [[1, 2], [3, 1], [4]],
    4,
    [undefined, undefined, undefined, undefined],
  ],
  ['copies around a page break count where the total has them', [[1, 2], [2, 3], [4]], 5, [1, 2, 1, 1]],
])('%s', async (_, pages, total, expected) => {
  const site = await serve(({ query }) => json({ total, data: (pages[query.page - 1] ?? []).map((id) => ({ id })) }));
  const source = { url_template: `${site.url}/?page={n}`, total: 'total', pagination: { type: 'page' } };
  const dataset = harness(database(), {
    dataset: 'items',
    key: ['id'],
    fields: { id: 'number' },
    sources: [sourceAt(site.url, source)],
  });
  expect((await dataset.run()).gaps).toEqual([]);
  expect(await copiesOf(dataset)).toEqual(expected);
});

test('a filter hides no cap, and `verify` counts the rows that it leaves out', async () => {
  const rows = rowsOver('2020-01-01', '2020-01-31', 8).map((row) => ({ ...row, kind: row.id % 9 ? 'usual' : 'rare' }));
  const source = { records: 'data[kind=rare]', total: 'total' };
  const dataset = await archiveHarness(database(), { rows, cap: 70 }, source);
  await dataset.run(JANUARY);
  expect(await dataset.ids()).toEqual(idsOf(rows.filter(({ kind }) => kind === 'rare')));
  expect(await counts(dataset)).toEqual([[rows.length, rows.length]]);
});

test.each([
  ['data[kind=Rare]', ['nothing_kept']],
  ['data[kind=rare]', []],
])('with `records: %s`, the warnings are %j', async (records, codes) => {
  const rows = rowsOn(DAY, 3, 1).map((row) => ({ ...row, kind: row.id === 2 ? 'rare' : 'usual' }));
  const archive = await archiveHarness(database(), { rows }, { records, total: 'total' });
  expect(codesOf(await archive.run(JANUARY))).toEqual(codes);
  const site = await serve(() => json({ data: rows }));
  const source = { name: 'list', url_template: site.url, records, http: { delay: 0 } };
  const catalogue = harness(database(), { dataset: 'items', key: ['id'], fields: { id: 'number' }, sources: [source] });
  expect(codesOf(await catalogue.run())).toEqual(codes);
});

test('a transform may make the key and the time, and drop rows, under a silent cap', async () => {
  const rows = rowsOver('2020-01-01', '2020-01-31', 8);
  const answer = (_, served) => json({ data: served.map(({ id, day }) => ({ line: `${id} ${day}` })) });
  const transform = async ({ line }) => {
    const [id, day] = line.split(' ');
    return id % 5 ? null : { id, day };
  };
  const dataset = await archiveHarness(database(), { rows, cap: 70, answer }, { transform });
  expect((await dataset.run(JANUARY)).gaps).toEqual([]);
  expect(await dataset.ids()).toEqual(idsOf(rows.filter(({ id }) => id % 5 === 0)));
});

test('a new `redact` takes the values out of stored versions, and amends nothing', async () => {
  const rows = rowsOn(DAY, 3, 1).map((row) => ({ ...row, owner: { email: 'a@example.org', phone: '555-0100' } }));
  const dataset = await archiveHarness(database(), { rows }, { total: 'total' });
  await dataset.run(JANUARY);
  const redactWith = (redact) => {
    dataset.config = configOf(sourceAt(dataset.site.url, { total: 'total', redact }));
    return dataset.run({ ...JANUARY, refetch: true });
  };
  await redactWith({ hash: 'owner.email', key: 'pepper-one' });
  await redactWith({ hash: 'owner', drop: 'owner.phone', key: 'pepper-one' });
  const email = createHmac('sha256', 'pepper-one').update('a@example.org').digest('hex');
  expect((await dataset.records({ history: true })).map(({ owner }) => owner)).toEqual([
    { email },
    { email },
    { email },
  ]);
  const left = sql`select from backfill_store.versions v where v::text ~ 'a@example|555-0100'`;
  expect((await left.execute(database().db)).rows).toEqual([]);
  await expect(redactWith({ hash: 'owner', key: 'pepper-two' })).rejects.toThrow('not the key');
});
