import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/core/duration.js';
import { withTrustedTimes } from '../../src/coverage/answer-times.js';
import { CoverageState } from '../../src/coverage/judge/coverage-state.js';
import { digestOf } from '../simulation/digest.js';

const LIMITS = { maxWidth: 100, day: 1, declaredCap: null, rememberedCap: null, filePerUnit: false };

/** `perDay` rows on each day from `start` up to `end`. */
const rowsOf = (start, end, perDay) =>
  Array.from({ length: (end - start) * perDay }, (_, n) => {
    const id = start * perDay + n;
    return { unit: start + Math.floor(n / perDay), key: id, identity: id, bytes: 100 };
  });

/** A judge that is given answers one after another, each asked for after the one before had arrived. */
function judge(limits = {}) {
  const state = new CoverageState({ ...LIMITS, ...limits }, [{ start: 0, end: 100 }]);
  let tick = 0;
  function answer(start, end, rows, claims = {}) {
    const span = { start, end };
    const digest = { ...digestOf(rows, span, 1), total: null, cut: null, repeats: 0, copies: 0, ...claims };
    const added = state.observations.add({ id: tick, span, digest, askedAt: ++tick, arrivedAt: ++tick }).answer;
    state.addPending(added);
    state.review(() => false);
    return added;
  }
  return { state, answer };
}

describe('the size of an answer', () => {
  test('is not proven by the answer alone', () => expect(judge().answer(0, 10, rowsOf(0, 10, 3)).proof).toBeNull());

  test('is proven by a later, larger answer, and not by an earlier one', () => {
    const { answer } = judge();
    const first = answer(0, 10, rowsOf(0, 10, 3));
    answer(10, 30, rowsOf(10, 30, 3));
    expect(first.proof).toEqual({ size: 'larger_answer', spans: [{ start: 0, end: 10 }] });
    expect(answer(30, 40, rowsOf(30, 40, 3)).proof).toBeNull();
  });

  test('is proven by an equal total, unless that is round', () => {
    expect(judge().answer(0, 11, rowsOf(0, 11, 3), { total: 33 }).proof.size).toBe('total');
    expect(judge().answer(0, 20, rowsOf(0, 20, 5), { total: 100 }).proof).toBeNull();
  });

  test('is no longer proven by a total that leaves out a known row', () => {
    const { answer } = judge();
    const shuffled = rowsOf(1, 12, 3).sort((a, b) => (a.key % 5) - (b.key % 5));
    const cut = answer(0, 12, shuffled, { total: 33 });
    answer(0, 1, rowsOf(0, 1, 3), { total: 3 });
    expect(cut.proof).toBeNull();
  });

  test.each([
    ['a higher total', {}, { total: 40 }, '33 distinct rows of a total of 40'],
    ['a declared cap', { declaredCap: 33 }, {}, '33 rows reach window.row_cap'],
  ])('is short under %s', (_, limits, claims, reason) => {
    expect(judge(limits).answer(0, 11, rowsOf(0, 11, 3), claims)).toMatchObject({ saidShort: reason, proof: null });
  });
});

test('two answers that stop at one count, each lacking rows that the next holds, show a cap that keeps the oldest', () => {
  const { state, answer } = judge();
  for (const start of [0, 5, 10]) answer(start, start + 30, rowsOf(start, start + 11, 3));
  expect(state.limits.cap).toMatchObject({ alike: 'rows', keeps: 'oldest' });
});

describe('an empty answer', () => {
  const emptyWith = (storedNearby) => {
    const { state, answer } = judge();
    const empty = answer(50, 52, [], { storedNearby });
    answer(0, 2, rowsOf(0, 2, 2));
    return { state, empty };
  };

  test('is believed once a later answer has rows', () => expect(emptyWith([]).empty.proof.size).toBe('few_rows'));

  test('is believed long after the stored rows have stopped', () =>
    expect(emptyWith([8, 8, 9, 9, 10, 10]).empty.proof).not.toBeNull());

  test.each([
    ['in it', [51]],
    ['before it', [47, 48, 48, 49]],
    ['after it', [52, 53, 53]],
  ])('needs a test where rows are stored %s', (_, stored) => {
    const { state, empty } = emptyWith(stored);
    expect(empty.proof).toBeNull();
    state.observations.confirmEmpty(empty);
    state.review(() => false);
    expect(empty.proof.spans).toEqual([{ start: 50, end: 52 }]);
  });
});

test('an answer from a clock that was ahead covers nothing after the last time that can be trusted', () => {
  const entry = (askedAt, start) => ({
    outcome: 'complete',
    askedAt: askedAt * DAY,
    span: { start: start * DAY, end: askedAt * DAY },
  });
  const inDays = ({ askedAt, span }) => [askedAt / DAY, span.end / DAY];
  const ledger = [entry(10, 0), entry(375, 5), entry(375, 200)];
  expect(withTrustedTimes(ledger, 100 * DAY).map(inDays)).toEqual([
    [10, 10],
    [10, 10],
  ]);
  expect(withTrustedTimes([...ledger, entry(20, 5)], 400 * DAY).map(inDays)).toEqual([
    [10, 10],
    [10, 10],
    [20, 20],
  ]);
});
