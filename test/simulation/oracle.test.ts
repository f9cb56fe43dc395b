import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/core/duration.js';
import { dice, seeded } from './dice.js';
import { Oracle } from './system/oracle.js';
import { honestSetup } from './system/setup.js';
import { World } from './system/world.js';

const gapOver = (start, end) => ({
  partition: null,
  start: new Date(start * DAY).toISOString(),
  end: new Date(end * DAY).toISOString(),
});

/** An archive with two records on each of ten days, all of them stored. Version n lies on day n / 2. */
function loaded(more = {}) {
  const roll = dice(seeded(1));
  const setup = { ...honestSetup('archive', roll), rate: 0, time: 'date', ...more };
  const world = new World(setup, roll, 10 * DAY);
  const all = Array.from({ length: 20 }, (_, n) => world.publish((n * DAY) / 2).version);
  const oracle = new Oracle(setup, world, 0);
  /** What the oracle says of an update, a day later, that leaves these versions and gaps. */
  function judge(versions, gaps = [], days = 1) {
    world.now += days * DAY;
    const { now } = world;
    const run = { command: 'run', startedAt: now, until: now, asOf: now, isDisturbed: false, hidden: new Set() };
    try {
      oracle.check(run, { complete: gaps.length === 0, gaps, unconfirmed: [] }, versions);
      return null;
    } catch (violation) {
      return violation.kind;
    }
  }
  expect(judge(all)).toBe(null);
  return { world, oracle, all, judge };
}

describe('the oracle', () => {
  test('notices a missing record, unless it lies in a gap', () => {
    const { world, all, judge } = loaded();
    world.now += DAY;
    world.publish();
    expect([judge(all), judge(all, [gapOver(13, 14)]), judge(all, [gapOver(12, 13)])]).toEqual(['lost', 'lost', null]);
  });

  test('notices two versions of a record', () => {
    const { world, all, judge } = loaded();
    expect(judge([...all, world.amend(world.items[8]).version])).toBe('twice');
  });

  test('notices a withdrawn record that the source has, also in a gap, or that it dropped for its age', () => {
    const { all, judge } = loaded({ retention: 11.5 * DAY });
    expect([judge(all.slice(0, -1), [gapOver(9, 10)]), judge(all.slice(1))]).toEqual(['withdrawn', 'withdrawn']);
  });

  test.each([
    ['one of a day', [8], ['kept', 'kept']],
    ['a whole day', [8, 9], [null, 'kept']],
    ['the oldest', [0], [null, null]],
    ['the newest', [18, 19], [null, null]],
  ])('lets deleted records stay only while they are held: %s', (_, deleted, verdicts) => {
    const { world, all, judge } = loaded();
    for (const version of deleted) world.delete(world.items[version]);
    expect([judge(all), judge(all, [], 8)]).toEqual(verdicts);
  });

  test('notices a gap that outlasts the faults, also beside one that has to stay', () => {
    const { oracle } = loaded();
    oracle.rightfulGaps.push({ start: 3 * DAY, end: 4 * DAY });
    const endWith = (gap) => () => oracle.checkEnd({ complete: false, gaps: [gap], unconfirmed: [] });
    expect(endWith(gapOver(3, 4))).not.toThrow();
    expect(endWith(gapOver(3, 5))).toThrow('1970-01-06');
  });
});
