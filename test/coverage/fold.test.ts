import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/core/duration.js';
import { keptFromOf } from '../../src/core/ledger.js';
import { ALL_TIME, subtract, union, widthOf } from '../../src/core/span.js';
import { withTrustedTimes } from '../../src/coverage/answer-times.js';
import { catalogueCoverage, coverageOf, finalSpans, spansOf } from '../../src/coverage/coverage.js';
import { foldLedger } from '../../src/coverage/fold.js';
import { windowToAudit } from '../../src/coverage/lookback.js';
import { entriesOfRetention, hasUnjudgedAnswers } from '../../src/coverage/retention.js';
import { createEvidence } from '../../src/history/evidence.js';
import { encodeFold } from '../../src/store/ledger/read-ledger.js';

const OUTCOMES = ['failed', 'blocked', 'truncated', 'pending', 'accepted', 'expired', 'check', 'split'];
const RANGE = { start: 0, end: 30 * DAY };

const entryOf = (answer, run, span, askedAt, more = {}) => ({
  ...{ answer, run, span, askedAt, asked: span, stream: 1, rows: 1, outcome: 'complete' },
  ...{ evidence: `answer ${answer}`, askedAfter: answer - 1, storedAt: answer, ...more },
});

const anyAnswer = fc.record({
  start: fc.nat(24),
  width: fc.integer({ min: 1, max: 6 }),
  outcome: fc.oneof(fc.constant('complete'), fc.constantFrom(...OUTCOMES)),
  rows: fc.nat(50),
  reach: fc.nat(50),
});
const anyRun = fc.record({ answers: fc.array(anyAnswer, { minLength: 1, maxLength: 4 }), isFolded: fc.boolean() });
const anyLife = fc.array(anyRun, { maxLength: 25, size: 'max' });

/** The whole ledger, and one that was folded before some of the runs. */
function live(runs, rules, isCatalogue = false) {
  const whole = [];
  let folded = [];
  for (const [run, { answers, isFolded }] of runs.entries()) {
    if (isFolded) folded = JSON.parse(encodeFold(foldLedger(folded, rules)));
    for (const { start, width, ...more } of answers) {
      const span = isCatalogue ? null : { start: start * DAY, end: (start + width) * DAY };
      const entry = entryOf(whole.length + 1, run, span, (30 + run) * DAY, more);
      whole.push(entry);
      folded.push(entry);
    }
  }
  return { whole, folded };
}

function conclusionsOf(ledger, lookback, lastRun) {
  const { gaps, accepted, unconfirmed } = coverageOf(ledger, RANGE);
  const { canAsk } = createEvidence(ledger);
  return {
    gaps,
    accepted,
    unconfirmed: union(unconfirmed.map(({ span }) => span)),
    failedAgain: unconfirmed.filter(({ run }) => run === lastRun),
    covered: spansOf(ledger, 'complete'),
    final: finalSpans(withTrustedTimes(ledger, 100 * DAY), lookback),
    keptFrom: keptFromOf(ledger),
    canAsk: Array.from({ length: 30 }, (_, day) =>
      canAsk(1, { start: day * DAY, end: day * DAY + 1 }, { grid: null, reach: ALL_TIME }),
    ),
    mostRows: Math.max(...ledger.map(({ rows }) => rows)),
    mostReach: Math.max(...ledger.map(({ reach }) => reach)),
  };
}

test('a folded ledger gives what the whole one gives, and under a longer lookback calls no more time final', () => {
  const property = fc.property(anyLife, fc.nat(25), fc.boolean(), (runs, days, isAudited) => {
    const lookback = days * DAY;
    const { whole, folded } = live(runs, { lookback, isAudited });
    const lastRun = runs.length - 1;
    expect(conclusionsOf(folded, lookback, lastRun)).toEqual(conclusionsOf(whole, lookback, lastRun));
    expect(finalSpans(folded, lookback / 2)).toEqual(finalSpans(whole, lookback / 2));
    expect(subtract(finalSpans(folded, lookback + 9 * DAY), finalSpans(whole, lookback + 9 * DAY))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 300) });
});

test("a catalogue's folded ledger gives what the whole one gives", () => {
  const property = fc.property(anyLife, (runs) => {
    const { whole, folded } = live(runs, { lookback: 0, isAudited: false }, true);
    expect(catalogueCoverage(folded)).toEqual(catalogueCoverage(whole));
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 200) });
});

test('the slices that hourly updates leave become a few entries, each of which fits in one request', () => {
  const lookback = 20 * DAY;
  const failing = { start: -90 * DAY, end: -89 * DAY };
  const whole = Array.from({ length: 3000 }, (_, run) => [
    entryOf(2 * run + 1, run, failing, run * HOUR, { outcome: 'truncated' }),
    entryOf(2 * run + 2, run, { start: (run - 1) * HOUR - lookback, end: run * HOUR }, run * HOUR),
  ]).flat();
  const folded = foldLedger(whole, { lookback, isAudited: true });
  expect(folded).toHaveLength(9);
  expect(finalSpans(folded, lookback)).toEqual(finalSpans(whole, lookback));
  expect(widthOf(windowToAudit(folded, ALL_TIME))).toBe(lookback + HOUR);
});

test('under a retention, the answers since its latest entry are still to be judged, as after a killed run', () => {
  const expired = (answer) => entryOf(answer, 2, { start: DAY, end: 5 * DAY }, 30 * DAY, { outcome: 'expired' });
  const deep = entryOf(3, 3, RANGE, 31 * DAY);
  const recent = entryOf(3, 3, { start: 5 * DAY, end: 30 * DAY }, 31 * DAY);
  expect(hasUnjudgedAnswers([expired(2), deep], 5 * DAY, 2)).toBe(true);
  expect(hasUnjudgedAnswers([expired(2), recent], 5 * DAY, 2)).toBe(false);
  expect(hasUnjudgedAnswers([deep, expired(4)], 5 * DAY, 2)).toBe(false);
  expect(hasUnjudgedAnswers([deep, expired(4)], 6 * DAY, 2)).toBe(true);
});

test('a fold keeps when a retention was found, and when it was last judged', () => {
  const expired = (end, n) => entryOf(n + 1, n, { start: 0, end }, (30 + n) * DAY, { outcome: 'expired' });
  const folded = foldLedger([DAY, 2 * DAY, 2 * DAY, 2 * DAY].map(expired), { lookback: 0, isAudited: false });
  expect(entriesOfRetention(folded).map(({ answer }) => answer)).toEqual([2, 4]);
  expect(folded).toHaveLength(2);
});

test('a fold keeps a span without a start', () => {
  const entry = entryOf(1, 1, { start: -Infinity, end: DAY }, DAY, { evidence: '"start":[true]' });
  expect(JSON.parse(encodeFold([entry]))).toEqual([entry]);
});
