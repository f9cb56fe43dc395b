// readings.dump is what release 1.0.0 stored of `served`, under this config without `years_from`.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { dropDataset } from '../../src/operations/rekey/drop.js';
import { upgradeRows } from '../../src/store/catalog/upgrade.js';
import { runDataset } from '../../src/sync/run.js';
import { contentOf, restore } from '../dump/support.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';
import { onBothDatabases, sharedDatabase } from '../support/databases.js';
import { json, serve } from '../support/server.js';
import { sessionOf } from '../support/stored.js';

const DUMP = 'fixtures/stored/1.0.0/readings.dump';
const KEY = 'k9Zt4Qw81xLm72Vb';
const MIDNIGHT = '2020-03-01T00:00:00+01:00';

const served = (key) =>
  [
    // Their keys merge.
    [1, MIDNIGHT, 5],
    [1, '2020-03-01', 6],
    [2, MIDNIGHT, '<0.005'],
    // They become equal.
    [3, MIDNIGHT, 5],
    [3, '2020-03-01', 5],
    // Their keys part.
    [4, MIDNIGHT, 5],
    [4, '2020-02-29T23:00:00Z', 7],
  ].map(([id, due, amount]) => ({
    id,
    day: '2020-01-15',
    due,
    amount,
    note: 'a\nb',
    born: '04.03.55',
    self: `/i?api_key=${key}`,
  }));

const datasetAt = (url, value, more = {}) =>
  datasetOf(
    configOf(sourceAt(url, { total: 'total', http: { auth: { type: 'api_key', query: 'api_key', value } } }), {
      key: ['id', 'due'],
      fields: { due: 'date', note: 'text', born: { type: 'date', format: 'dd.MM.yy', years_from: 1925 } },
      ...more,
    }),
  );

onBothDatabases((kind) => {
  const database = sharedDatabase(kind);
  const query = async (text) => (await database().pool.query(text)).rows;
  const open = (dataset) => {
    const session = sessionOf(database(), dataset);
    return upgradeRows(database(), dataset, session.clock, session.emit).then(() => session);
  };

  test('rows of 1.0.0 are derived again once, with nothing lost and no amendment', async () => {
    const site = await serve(({ query: { from, to, api_key } }) => {
      const data = served(api_key).filter(({ day }) => from <= day && day <= to);
      return json({ total: data.length, data });
    });
    expect(String(gunzipSync(readFileSync(DUMP)))).toContain(KEY);
    await restore(database(), 'items', DUMP);
    await open(datasetAt(site.url, KEY));

    const rows = await query(
      `select concat_ws(' ', id, due, amount, _unreadable) as row from backfill.items order by 1`,
    );
    expect(rows.map(({ row }) => row)).toEqual([
      '1 2020-03-01 5',
      '1 2020-03-01 6',
      '2 2020-03-01 {"amount": "<0.005"}',
      '3 2020-03-01 5',
      '4 2020-02-29 7',
      '4 2020-03-01 5',
    ]);
    const history = await query('select distinct note, born::text, _change from backfill.items_history');
    expect(history).toEqual([{ note: 'a\nb', born: '1955-03-04', _change: 'new' }]);
    const content = await contentOf(database(), 'items');
    expect(content.versions).toHaveLength(7);
    expect(JSON.stringify(content)).not.toContain(KEY);

    const session = await open(datasetAt(site.url, 'Hq27LmZ0aa91Xc4T'));
    expect(await contentOf(database(), 'items')).toEqual(content);
    const again = await runDataset(session, { from: '2020-01', to: '2020-01', refetch: true });
    expect(again).toMatchObject({ complete: true, records: { new: 0, amended: 0, withdrawn: 0, unchanged: 6 } });
    await dropDataset(database(), 'items');
  });

  test('a changed key is not adopted along the way', async () => {
    await restore(database(), 'items', DUMP);
    const { store } = await open(datasetAt('http://127.0.0.1:9', KEY, { key: ['id'] }));
    await expect(store.prepare()).rejects.toThrow('backfill rekey');
    expect(await query('select from backfill.items')).toHaveLength(6);
    await dropDataset(database(), 'items');
  });
});
