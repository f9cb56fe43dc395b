import { expect, test } from 'vitest';
import { DUMPED_COLUMNS } from '../../src/store/transfer/dumped-tables.js';
import { newDatabase } from '../support/databases.js';
import { datasetTables } from './support.js';

test('a dump carries every table and column that the migrations give a dataset', async () => {
  const given = { datasets: { id: 'integer', name: 'text' }, outbox: { dataset: 'integer', id: 'bigint' } };
  const spelt = (type) => type.replace('timestamptz', 'timestamp with time zone');
  const carried = Object.entries(DUMPED_COLUMNS).map(([table, columns]) => [
    table,
    {
      ...(given[table] ?? { dataset: 'integer' }),
      ...Object.fromEntries(Object.entries(columns).map(([name, type]) => [name, spelt(type)])),
    },
  ]);
  expect(Object.fromEntries(carried)).toEqual(await datasetTables(await newDatabase('embedded')));
});
