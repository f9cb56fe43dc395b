import { describe, expect, test } from 'vitest';
import { contains, union } from '../../src/core/span.js';
import { createArchive, makeRows } from './archive.js';
import { dice, seeded } from './dice.js';
import { lostRows, needlessGaps, walkThrough } from './play.js';

describe('particular sources', () => {
  const days = makeRows('uniform', dice(seeded(3)), 1).map((rows, unit) => [
    ...rows,
    ...[1, 2].map((n) => ({ unit, key: -unit * 2 - n, identity: `${unit} ${n}`, bytes: 100 })),
  ]);
  const range = { start: 0, end: days.length };
  const over = (ask, options = {}) =>
    walkThrough(ask, { targets: [range], bounds: { start: -Infinity, end: range.end }, ...options });
  const spansOf = ({ findings }, wanted) =>
    union(findings.filter(({ outcome }) => outcome === wanted).map(({ span }) => span));
  const honest = () => createArchive(days, {}, seeded(1));

  test('the simulation notices a loss, as under a cap of less than ten rows', () => {
    const result = over(createArchive(days, { cap: 1 }, seeded(1)), { targets: [{ start: 0, end: 1 }] });
    expect(spansOf(result, 'complete')).toEqual([{ start: 0, end: 1 }]);
    expect(lostRows(days, result)).toEqual(days[0].slice(1));
  });

  test('the simulation notices a gap that the limits do not explain, also beside one that they do', () => {
    const ask = createArchive(days, { badDay: 5 }, seeded(1));
    const result = over((span) => (contains(span, 900) ? { fails: 'passing' } : ask(span)));
    expect(needlessGaps(days, { badDay: 5 }, range, result)).toEqual([900]);
  });

  test('a hole inside wide answers is asked for by itself', () => {
    const result = over(createArchive(days, { hole: { day: 700, days: 5 } }, seeded(1)));
    expect([spansOf(result, 'complete'), result.stored.size]).toEqual([[range], days.flat().length]);
  });

  test('one false empty answer among dense ones is not believed', () => {
    for (const glitch of [1, 2, 5, 9]) {
      const ask = honest();
      let requests = 0;
      const result = over((span) => (++requests === glitch ? { rows: [] } : ask(span)));
      expect([spansOf(result, 'complete'), result.stored.size]).toEqual([[range], days.flat().length]);
    }
  });

  test('a long stretch of bad days is sampled, and its ends are exact', () => {
    const bad = { start: 300, end: 1100 };
    const ask = honest();
    const result = over((span) => (span.start < bad.end && bad.start < span.end ? { fails: 'passing' } : ask(span)));
    expect(spansOf(result, 'failed')).toEqual([bad]);
    expect(result.requests.length).toBeLessThan(150);
  });

  test('a source that is down gets few requests', () => {
    expect(over(() => ({ fails: 'passing' })).requests.length).toBeLessThanOrEqual(12);
  });

  test.each(['start', 'end'])('a source that excludes its %s is named', (excludes) => {
    const { walk } = over(createArchive(days, { excludes }, seeded(1)));
    expect(walk.stopped.reason).toContain(`window.${excludes}: exclusive`);
  });

  test('the same count every day is no cap', () => {
    const constant = days.map((_, unit) =>
      Array.from({ length: 24 }, (_, n) => ({ unit, key: n, identity: unit * 24 + n, bytes: 100 })),
    );
    const result = over(createArchive(constant, {}, seeded(1)));
    expect(spansOf(result, 'complete')).toEqual([range]);
    expect(result.requests.length).toBeLessThanOrEqual(26);
  });

  test('dense time is asked for in windows that fit in memory, also after a quiet month', () => {
    const dense = Array.from({ length: 720 }, (_, unit) =>
      Array.from({ length: unit % 90 < 30 ? 60 : 200 + (unit % 7) }, (_, n) => ({
        unit,
        key: n,
        identity: unit * 999 + n,
        bytes: 100,
      })),
    );
    const all = { start: 0, end: dense.length };
    const result = over(createArchive(dense, {}, seeded(1)), { targets: [all], bounds: all });
    const later = result.requests.filter(({ purpose }) => purpose === 'cover').slice(1);
    expect(spansOf(result, 'complete')).toEqual([all]);
    expect(later.filter(({ span }) => span.end - span.start > 70)).toEqual([]);
  });

  test('an honest source is asked nothing outside the range', () => {
    expect(over(honest()).requests.every(({ span }) => contains(range, span.start) && span.end <= range.end)).toBe(
      true,
    );
  });
});
