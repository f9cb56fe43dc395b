import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { countIndependent } from '../../src/history/independent-answers.js';
import { RowsByHash } from '../../src/history/rows-by-hash.js';
import { hashText } from '../../src/records/identity.js';

const answer = (partition, keys, run = 1) => ({
  run,
  stream: { source: 'archive', partition },
  rows: new RowsByHash(keys.map((key) => ({ keyHash: hashText(String(key)) }))),
});

test.each([
  ['nothing', [], 0],
  ['answers that share nothing', [answer('a', [1, 1]), answer('b', [2, 2]), answer('c', [])], 3],
  ['a shared key', [answer('a', [1]), answer('b', [2]), answer('c', [3, 1])], 2],
  ['a shared stream', [answer('a', [1]), answer('a', [2]), answer('b', [3])], 1],
  ['another run', [answer('a', [1]), answer('b', [2], 2)], 1],
  ['a large answer', [answer('a', range(10_001)), answer('b', [])], 1],
])('answers are committed together up to the first that bears on another: %s', (_, answers, count) => {
  expect(countIndependent(answers)).toBe(count);
});
