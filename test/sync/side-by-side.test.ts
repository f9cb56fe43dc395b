import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { DAY } from '../../src/core/duration.js';
import { auditsOf } from '../../src/sync/strategies/audits.js';
import { longestWaitingFirst, sideBySide } from '../../src/sync/strategies/side-by-side.js';
import { SourceLimits } from '../../src/sync/strategies/source-limits.js';

const ledgerOf = (...entries) => entries.map(([run, outcome]) => ({ run, outcome }));

test('a refusal is no turn, and a partition that keeps failing has had its own', () => {
  const plans = [
    { name: 'broken', ledger: ledgerOf([9, 'split'], [9, 'split'], [9, 'failed']) },
    { name: 'fresh', ledger: ledgerOf([5, 'complete']) },
    { name: 'refused', ledger: ledgerOf([1, 'complete'], [9, 'failed']) },
    { name: 'new', ledger: [] },
  ];
  expect(longestWaitingFirst(plans).map(({ name }) => name)).toEqual(['new', 'refused', 'fresh', 'broken']);
});

test('after an error no more work starts, and the work under way ends first', async () => {
  const ended = [];
  const work = async (item) => {
    if (item === 1) throw new Error('broken');
    await new Promise(setImmediate);
    ended.push(item);
  };
  await expect(sideBySide(range(9), () => 2, work)).rejects.toThrow('broken');
  expect(ended).toEqual([0]);
});

test.each([
  ['one partition', (n) => n === 0, []],
  ['the first three', (n) => n < 3, []],
  ['all', () => true, [{ maxSpan: DAY }]],
])('a span limit of %s is kept only if most have it', async (_, hasLimit, expected) => {
  const kept = [];
  const store = { sourceState: async () => ({ learned: {} }), remember: async (_, learned) => kept.push(learned) };
  const limits = await SourceLimits.recall({ store }, { partitions: range(40) });
  for (const n of range(40)) {
    const before = limits.forScan();
    limits.report(before, hasLimit(n) ? { maxSpan: DAY } : { ...before });
  }
  await limits.remember();
  expect(kept).toEqual(expected);
});

test('of 100 partitions, the two whose old time has waited longest are audited', () => {
  const plans = range(100).map((n) => ({
    n,
    ledger: [{ run: 100 - n, answer: n, outcome: 'complete', span: { start: 0, end: 300 * DAY } }],
    wanted: [{ start: 240 * DAY, end: 301 * DAY }],
    followsLateness: { start: 0, end: 301 * DAY },
  }));
  expect([...auditsOf(plans).keys()].map(({ n }) => n)).toEqual([99, 98]);
});
