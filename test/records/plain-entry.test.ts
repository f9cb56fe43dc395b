import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DataEntry } from '../../src/records/data-entry.js';
import { plainEntryAt } from '../../src/records/plain-entry.js';
import { createRowMaker } from '../../src/records/row-maker.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';

const value = fc.oneof(
  fc.constantFrom('a b', 'Ab', '', '-', '12', '1,200.50', '2024-03-10', '2024-03-10 08:15:00', 'yes', '[1, 2]'),
  fc.constantFrom(7, -0.25, true, null),
  fc.string({ unit: fc.constantFrom(...'aB  "\\\n,}é\u0301ß'), maxLength: 5 }),
);
const record = fc.record(
  { id: value, day: value, name: value, at: value, tags: value, sold: value, note: value, '.': value },
  { requiredKeys: ['id', 'day', 'name', 'at', 'tags', 'note'], noNullPrototype: true },
);
const fields = { name: { type: 'text', case: 'upper' }, at: 'timestamp', tags: 'json', sold: 'boolean' };

test.each([
  ['untyped fields', {}, {}],
  ['typed fields', { fields, null_values: ['', '-'] }, {}],
  ['a partition', { fields }, { partitions: { note: ['N'] }, url_template: 'http://127.0.0.1:9/{note}?{from}&{to}' }],
  ['a map', { fields }, { map: { name: 'note' }, keep_unmapped: true }],
  ['tombstones', { fields, deleted: { field: 'sold', equals: 'yes' } }, {}],
])('a record that stays text makes the row that a parsed one makes, with %s', (_, more, source) => {
  const dataset = datasetOf(configOf(sourceAt('http://127.0.0.1:9', source), more));
  const maker = createRowMaker(dataset, dataset.sources[0], dataset.sources[0].partitions[0]);
  fc.assert(
    fc.property(record, (fields) => {
      const expected = maker.fromEntry(new DataEntry(fields));
      // The first reading compiles a pattern for these names, and the second uses it.
      for (const _ of [1, 2]) expect(maker.fromEntry(plainEntryAt(JSON.stringify(fields), 0))).toEqual(expected);
    }),
    { seed: 5, numRuns: 300 },
  );
});
