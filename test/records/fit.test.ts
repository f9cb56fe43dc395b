// Whole runs, since whether a field fits is judged on all that a source has served.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { verifyAgainstSources } from '../../src/operations/verify/verify-sources.js';
import { verifyTotals } from '../../src/operations/verify/verify-totals.js';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { json } from '../support/server.js';
import { storeRecords } from '../support/stored.js';
import { archiveHarness, rowsOn } from '../sync/harness.js';

const JANUARY = { from: '2020-01', to: '2020-01' };
const FEBRUARY = { from: '2020-02', to: '2020-02' };
const having = (name, values, day = '2020-01-15', firstId = 1) =>
  values.map((value, n) => ({ id: firstId + n, day, amount: 1, [name]: value }));
const valuesOf = async (site, name) => (await site.records({ history: true })).map((record) => record[name]);

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);
  const serving = (rows, source = {}, dataset = {}) =>
    archiveHarness(database(), { rows }, { total: 'total', ...source }, dataset);

  test('a mostly unreadable field stops every run, until the config is corrected', async () => {
    const site = await serving(
      having('due', ['03/04/2020', '03/05/2020', '03/06/2020']),
      {},
      { fields: { due: 'date' } },
    );
    await expect(site.run(JANUARY)).rejects.toThrow(/`due` is no date in 3 of 3 values.*`format`/);
    await expect(site.run(JANUARY)).rejects.toThrow('`due`');
    site.config.fields.due = { type: 'date', format: 'MM/dd/yyyy' };
    expect(await site.run(JANUARY)).toMatchObject({ complete: true, records: { amended: 0 }, warnings: [] });
    expect(await valuesOf(site, 'due')).toEqual(['2020-03-04', '2020-03-05', '2020-03-06']);
  });

  test('an answer with nothing readable stops no load, and the warning counts all answers', async () => {
    const rows = [
      ...having('amount', ['n/a', 'n/a', '<1']),
      ...rowsOn('2020-02-15', 9, 10),
      ...having('amount', ['<1'], '2020-03-15', 30),
    ];
    const site = await serving(rows, { window: { max: '20d' } });
    const { complete, warnings } = await site.run({ from: '2020-01', to: '2020-03' });
    expect(complete).toBe(true);
    expect(warnings).toEqual([{ code: 'unreadable_value', message: expect.stringContaining('in 4 of 13 values') }]);
  });

  test('a source that changes its spelling makes the run incomplete', async () => {
    const later = having('amount', Array(20).fill('$5'), '2020-02-15', 100);
    const site = await serving([...rowsOn('2020-01-15', 41, 1), ...later]);
    await site.run(JANUARY);
    const { complete, warnings } = await site.run(FEBRUARY);
    expect([complete, warnings[0].code]).toEqual([false, 'field_unusable']);
    expect(warnings[0].message).toContain('came last, `amount` is no number in 20 of 20');
  });

  test('decimal commas are found within an answer, which is not stored', async () => {
    const site = await serving(having('amount', ['1,250', '3,125', '12,50']));
    await expect(site.run(JANUARY)).rejects.toThrow(/"1,250" may be 1.25 and not 1250.*decimal/);
    expect(await site.records()).toEqual([]);
  });

  test.each([
    [',', [1.25, 12.5]],
    ['.', [1250, null]],
  ])('decimal commas are found across runs, and `decimal: "%s"` settles them', async (decimal, expected) => {
    const site = await serving([...having('amount', ['1,250']), ...having('amount', ['12,50'], '2020-02-15', 2)]);
    await site.run(JANUARY);
    await expect(site.run(FEBRUARY)).rejects.toThrow('decimal');
    site.config.fields.amount = { type: 'number', decimal };
    expect((await site.run(FEBRUARY)).complete).toBe(true);
    expect(await valuesOf(site, 'amount')).toEqual(expected);
  });

  test('a later date refutes the order of day and month, but a slip among sure dates does not', async () => {
    const dayFirst = { fields: { due: { type: 'date', format: 'dd/MM/yyyy' } } };
    const rows = [...having('due', ['01/02/2020', '01/03/2020']), ...having('due', ['02/13/2020'], '2020-02-15', 5)];
    const site = await serving(rows, {}, dayFirst);
    await site.run(JANUARY);
    await expect(site.run(FEBRUARY)).rejects.toThrow('`format` to MM/dd/yyyy');
    const sure = await serving(having('due', ['01/02/2020', '25/02/2020', '02/13/2020']), {}, dayFirst);
    expect((await sure.run(JANUARY)).complete).toBe(true);
  });

  test('a mapped path must be in some record of the first load', async () => {
    const rows = [...having('price', [{ net: 5 }]), ...having('price', [{ net: 6, tax: null }], '2020-01-30', 2)];
    const map = { id: 'id', day: 'day', amount: 'price.nett', tax: 'price.tax', fee: 'price.fee' };
    const site = await serving(rows, { map, window: { max: '10d' } }, { fields: { fee: { optional: true } } });
    await expect(site.run(JANUARY)).rejects.toThrow(/^archive: no record has price\.nett[^\n]*$/);
    map.amount = 'price.net';
    expect((await site.run(JANUARY)).complete).toBe(true);
    expect(await valuesOf(site, 'amount')).toEqual([5, 6]);
  });

  test('a record without a readable time belongs to the window that brought it', async () => {
    const rows = [...having('at', ['2020-01-15', '2020-01-15', '?']), ...having('at', ['2020-02-15'], '2020-02-15', 4)];
    const site = await serving(rows, {}, { time: 'at', fields: { at: 'date' } });
    await site.run(JANUARY);
    await site.run(FEBRUARY);
    expect((await site.records(JANUARY)).map(({ id }) => id)).toEqual([1, 2, 3]);
    expect((await site.records(FEBRUARY)).map(({ id }) => id)).toEqual([4]);
  });

  test('one that came in a wide window passes no check of a month, until a repair has placed it', async () => {
    const rows = [...having('at', ['2020-01-15', '2020-01-15', '?']), ...having('at', ['2020-02-15'], '2020-02-15', 4)];
    const site = await serving(rows, {}, { time: 'at', fields: { at: 'date' } });
    const session = site.session();
    await storeRecords(session, rows);
    const months = { from: '2020-01', to: '2020-02' };
    const totals = join(mkdtempSync(join(tmpdir(), 'backfill-test-')), 'totals.csv');
    onTestFinished(() => rmSync(dirname(totals), { recursive: true }));
    writeFileSync(totals, 'period,expected\n2020-01,3\n2020-02,1\n');
    expect((await site.records(FEBRUARY)).map(({ id }) => id)).toEqual([4, 3]);
    expect((await verifyAgainstSources(session, months)).ok).toBe(false);
    expect((await verifyTotals(database(), session, totals, {})).ok).toBe(false);
    expect((await verifyAgainstSources(session, { ...months, repair: true })).ok).toBe(true);
    expect((await verifyTotals(database(), session, totals, {})).ok).toBe(true);
    expect((await site.records(FEBRUARY)).map(({ id }) => id)).toEqual([4]);
  });

  test('a detail link that carries the key is followed, and stored without it', async () => {
    const key = 'k9Zt4Qw81xLm72Vb';
    const state = {
      rows: having('link', [`/item?token=${key}`]),
      answer: ({ path, token }) => (path === '/item' ? json({ note: `seen with ${token}`, size: 'big' }) : undefined),
    };
    const source = {
      total: 'total',
      detail: { url: 'link', map: { note: 'note', size: 'size' } },
      http: { auth: { type: 'bearer', token: key } },
    };
    const site = await archiveHarness(database(), state, source, { fields: { size: 'number' } });
    await site.run(JANUARY);
    expect(site.site.requests.find(({ path }) => path === '/item').query.token).toBe(key);
    expect(await site.records()).toMatchObject([
      { link: '/item?token=[secret]', note: 'seen with [secret]', _unreadable: { size: 'big' } },
    ]);
  });
});
