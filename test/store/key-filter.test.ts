import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { hashText } from '../../src/records/identity.js';
import { createKeyFilter } from '../../src/store/versions/key-filter.js';

const rows = range(50_000).map((n) => ({ keyHash: hashText(String(n)) }));

test('a first load looks up no new key, and every key that came before', () => {
  const filter = createKeyFilter();
  expect(filter.mayShareKey([...rows, rows[7]], 0)).toEqual([rows[7]]);
  filter.committed(0, rows.length);
  expect(filter.mayShareKey(rows, rows.length)).toHaveLength(rows.length);
});

test('where another process has stored rows, every key is looked up', () => {
  expect(createKeyFilter().mayShareKey(rows, 1)).toHaveLength(rows.length);
});
