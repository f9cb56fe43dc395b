import { expect, test } from 'vitest';
import { DAY } from '../../src/core/duration.js';
import { lastTrueTime } from '../../src/history/clock-check.js';

/** All in days. Every run asks up to its own start. */
function decide(runs, newestRow, now, isTrusted = false) {
  try {
    const time = lastTrueTime({
      now: now * DAY,
      stamp: runs.at(-1) * DAY,
      runs: runs.map((day) => ({ startedAt: day * DAY, askedEnd: day * DAY })),
      newestRow: newestRow === null ? null : newestRow * DAY,
      isTrusted,
    });
    return time === null ? 'left' : time / DAY;
  } catch (error) {
    expect(error.message).toMatch(/Nothing was changed/);
    return 'refused';
  }
}

test.each([
  ['clocks differ by hours', [100, 100.9], 100, 100, 'left'],
  ['one run was a year ahead', [100, 465], 100, 110, 100],
  ['one run of a catalogue was a year ahead', [100, 465], null, 110, 100],
  ['three runs were a year ahead', [100, 466, 467, 468], 103, 104, 100],
  ['one run was a week ahead', [99, 100, 108], 101, 102, 100],
  ['the first run was a year ahead', [465], 100, 101, 100],
  ['a few rows are dated ahead', [100, 465], 120, 101, 100],
  ['rows go on past now', [100, 465], 464, 110, 'refused'],
  ['now is before every run, and rows follow it', [465], 200, 100, 'refused'],
  ['runs go on through now', [100, 107, 114, 121, 128], null, 110, 'refused'],
  ['now is before the only run of an old range', [465], 5, 100, 'left'],
  ['now lies in an ordinary pause', [100, 160, 220], null, 170, 'left'],
])('%s', (_, runs, newestRow, now, expected) => expect(decide(runs, newestRow, now)).toBe(expected));

test('a clock that the user vouches for is not refused', () => expect(decide([100, 465], 464, 110, true)).toBe(100));
