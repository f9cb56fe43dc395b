import { expect, test } from 'vitest';
import { HashIndex, shortHash } from '../../src/core/hash-index.js';
import { hashText } from '../../src/records/identity.js';

test('hashes keep their numbers while the index grows', () => {
  const rows = Array.from({ length: 30_000 }, (_, n) => ({ rowHash: hashText(String(n % 20_000)) }));
  const index = new HashIndex();
  const numbers = [0, 1, 2].flatMap((page) => [...index.add(rows.slice(10_000 * page, 10_000 * (page + 1)))]);
  expect(numbers).toEqual(rows.map((_, n) => n % 20_000));
  expect([...index.shortHashes()]).toEqual(rows.slice(0, 20_000).map(({ rowHash }) => shortHash(rowHash)));
  expect([...index.numbersOf(['7', 'other', '19999'].map(hashText).join(''))]).toEqual([7, -1, 19_999]);
  expect(index.numberOf({ rowHash: hashText('other') })).toBe(Infinity);
});

test('hashes that differ in any one digit are different', () => {
  const rows = Array.from({ length: 33 }, (_, place) => ({
    rowHash: `${'f'.repeat(place)}e`.padEnd(32, 'f').slice(0, 32),
  }));
  expect(new Set(new HashIndex().add(rows)).size).toBe(33);
});
