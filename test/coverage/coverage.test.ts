import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY } from '../../src/core/duration.js';
import { contains, intersect, subtract, union } from '../../src/core/span.js';
import { endsLikeLimit } from '../../src/coverage/catalogue.js';
import { catalogueCoverage, coverageOf, finalSpans } from '../../src/coverage/coverage.js';
import { autoLookback, windowToAudit } from '../../src/coverage/lookback.js';

const POINTS = Array.from({ length: 64 }, (_, point) => point);
const span = fc
  .tuple(fc.nat(50), fc.integer({ min: 1, max: 12 }))
  .map(([start, width]) => ({ start, end: start + width }));
const spans = fc.array(span, { maxLength: 8 });
const pointsOf = (list) => POINTS.flatMap((point) => list.filter((each) => contains(each, point)).map(() => point));
const has = (list, point) => list.some((each) => contains(each, point));
const entry = (outcome, start, end, more = {}) => ({
  outcome,
  span: { start, end },
  evidence: outcome,
  answer: 0,
  run: 1,
  askedAt: 0,
  ...more,
});

test('span arithmetic agrees with sets of points, and holds each point once', () => {
  fc.assert(
    fc.property(spans, spans, (a, b) => {
      expect(pointsOf(union([...a, ...b]))).toEqual(POINTS.filter((point) => has(a, point) || has(b, point)));
      expect(pointsOf(subtract(a, b))).toEqual(POINTS.filter((point) => has(a, point) && !has(b, point)));
      expect(pointsOf(intersect(a, b))).toEqual(POINTS.filter((point) => has(a, point) && has(b, point)));
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('a gap is what no complete or accepted window covers, with the outcome of its last attempt', () => {
  const outcomes = fc.constantFrom(
    'complete',
    'failed',
    'blocked',
    'truncated',
    'pending',
    'split',
    'check',
    'accepted',
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(outcomes, span), { maxLength: 12 }), span, (attempts, range) => {
      const ledger = attempts.map(([outcome, { start, end }], answer) =>
        entry(outcome, start, end, { answer, run: answer }),
      );
      const expected = pointsOf([range]).flatMap((point) => {
        const said = ledger.filter((each) => contains(each.span, point)).map(({ outcome }) => outcome);
        const last = said.findLast((outcome) => outcome !== 'split' && outcome !== 'check');
        return said.includes('complete') || said.includes('accepted')
          ? []
          : [[point, !last || last === 'pending' ? 'not_tried' : last]];
      });
      expect(
        coverageOf(ledger, range).gaps.flatMap((gap) => pointsOf([gap.span]).map((point) => [point, gap.outcome])),
      ).toEqual(expected);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test('time is final only if it was fetched a lookback after it had passed', () => {
  expect(
    finalSpans([entry('complete', 0, 100, { askedAt: 110 }), entry('failed', 80, 100, { askedAt: 500 })], 30),
  ).toEqual([{ start: 0, end: 80 }]);
});

test('an accepted catalogue stays accepted only while it ends the same way', () => {
  const standing = (...outcomes) =>
    catalogueCoverage(outcomes.map((outcome, answer) => ({ outcome, answer, span: null, evidence: '' })));
  expect(standing('truncated', 'accepted', 'truncated').gaps).toEqual([]);
  expect(standing('truncated', 'accepted', 'failed').gaps).toHaveLength(1);
  expect(standing('truncated', 'accepted', 'complete', 'truncated').gaps).toHaveLength(1);
});

test.each([
  ['no samples', [], 60],
  [
    'a few outliers',
    [
      ['published', 4, 5000],
      ['published', 1458, 20],
      ['observed', 900, 3],
    ],
    60,
  ],
  [
    'a late twentieth',
    [
      ['published', 2, 950],
      ['published', 100, 50],
    ],
    150,
  ],
  [
    'an index that lags behind punctual publication',
    [
      ['published', 1, 100_000],
      ['observed', 80, 40],
    ],
    120,
  ],
])('the automatic lookback with %s', (_, samples, days) => {
  expect(autoLookback(samples.map(([basis, days, records]) => ({ basis, days, records })))).toBe(days * DAY);
});

test('audits go through the older windows in turn, the most recent first', () => {
  const ledger = [entry('complete', 0, 10), entry('complete', 10, 20), entry('complete', 20, 30)];
  const audited = [2, 3, 4, 5].map((run) => {
    const { start, end } = windowToAudit(ledger, { start: 0, end: 25 });
    ledger.push(entry('complete', start, end, { run }));
    return start;
  });
  expect(audited).toEqual([20, 10, 0, 20]);
});

test('the pages of a very long listing can end like a limit', () => {
  expect(endsLikeLimit({ rows: 1_050_007, pageSizes: Array(150_001).fill(7) })).toBe(true);
});

test('twenty years of daily files, with two of each seven missing and the first ten years accepted', () => {
  const days = Array.from({ length: 7000 }, (_, day) =>
    entry(day % 7 < 2 ? 'failed' : 'complete', day, day + 1, { answer: day }),
  );
  const acceptance = entry('accepted', 0, 3500, { answer: 7000, run: 2 });
  const { gaps, unconfirmed, accepted } = coverageOf([...days, acceptance], { start: 0, end: 7000 });
  expect([gaps.length, unconfirmed.length, accepted.length]).toEqual([500, 0, 500]);
  expect(accepted.at(-1)).toEqual({ span: { start: 3493, end: 3495 }, outcome: 'failed', reason: 'accepted' });
});
