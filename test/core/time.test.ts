import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/core/clock.js';
import { createGrid, NOMINAL_LENGTH, tile, UNITS } from '../../src/core/grid.js';
import { describeSpan, parsePeriod, parseRange } from '../../src/core/period.js';
import { instantOfWall } from '../../src/core/wall-time.js';
import { NOW } from '../support/config.js';

const zones = fc.constantFrom(
  'UTC',
  'Asia/Kolkata',
  'Asia/Kathmandu',
  'America/New_York',
  'America/Sao_Paulo',
  'Australia/Lord_Howe',
  'Pacific/Apia',
  'Pacific/Chatham',
);
const instants = fc.integer({ min: Date.UTC(1960, 0), max: Date.UTC(2040, 0) });
const iso = (instant) => new Date(instant).toISOString();

test('windows tile any range in any zone and unit, with nothing between them and nothing twice', () => {
  const lengths = fc.double({ min: 0.001, max: 300, noNaN: true });
  fc.assert(
    fc.property(
      zones,
      fc.constantFrom(...UNITS),
      instants,
      lengths,
      fc.integer({ min: 1, max: 40 }),
      (zone, unit, start, length, width) => {
        const grid = createGrid(unit, zone);
        const end = start + Math.ceil(length * NOMINAL_LENGTH[unit]);
        const windows = tile(grid, { start, end }, width);
        expect(windows[0].start).toBeLessThanOrEqual(start);
        expect(windows[0].end).toBeGreaterThan(start);
        expect(windows.at(-1).start).toBeLessThan(end);
        expect(windows.at(-1).end).toBeGreaterThanOrEqual(end);
        expect(windows.slice(1).map((window) => window.start)).toEqual(
          windows.slice(0, -1).map((window) => window.end),
        );
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("a day, a month and a year begin where the zone's calendar turns", () => {
  fc.assert(
    fc.property(zones, fc.constantFrom('day', 'month', 'year'), instants, (zone, unit, instant) => {
      const grid = createGrid(unit, zone);
      const start = grid.startOf(grid.indexOf(instant));
      const name = (time) =>
        DateTime.fromMillis(time, { zone }).toFormat({ day: 'yyyy-MM-dd', month: 'yyyy-MM', year: 'yyyy' }[unit]);
      expect(name(start)).toBe(name(instant));
      expect(name(start - 1)).not.toBe(name(instant));
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('a wall time that occurs twice is the earlier instant, and a skipped one moves forward', () => {
  expect(iso(instantOfWall(Date.UTC(2021, 10, 7, 1, 30), 'America/New_York'))).toBe('2021-11-07T05:30:00.000Z');
  expect(iso(instantOfWall(Date.UTC(2021, 2, 14, 2, 30), 'America/New_York'))).toBe('2021-03-14T07:30:00.000Z');
});

describe('dates that users type', () => {
  const zone = 'Asia/Kolkata';

  test.each([
    ['2006', '2006-01-01 → 2006-12-31'],
    ['2020-02', '2020-02-01 → 2020-02-29'],
    ['Mar-2020', '2020-03-01 → 2020-03-31'],
    ['15-Jan-2026', '2026-01-15'],
    ['today', '2026-06-15'],
    ['Yesterday', '2026-06-14'],
    ['30d', '2026-05-16'],
  ])('%s', (text, days) => expect(describeSpan(parsePeriod(text, '--from', zone, NOW), zone)).toBe(days));

  test('an instant has no width, and keeps its offset', () => {
    const at = Date.parse('2026-01-15T09:30:00Z');
    expect(parsePeriod('2026-01-15T10:30:00+01:00', '--to', zone, NOW)).toEqual({ start: at, end: at });
  });

  test.each([
    [{ from: '2020-02-30' }, /--from: "2020-02-30" is not a date/],
    [{ to: '03/04/2020' }, /--to: .* day first or month first/],
    [{ from: '2020-13' }, /not a date/],
    [{ from: '2021', to: '2020' }, /--from 2021 is not before --to 2020/],
  ])('%j is refused', (options, message) => expect(() => parseRange(options, zone, NOW)).toThrow(message));

  test('BACKFILL_NOW must say its zone', () => expect(() => systemClock('2026-01-15T09:30')).toThrow(/BACKFILL_NOW/));
});

test.each([...Intl.supportedValuesOf('timeZone').filter((_, index) => index % 20 === 0), 'Etc/GMT', 'Africa/Monrovia'])(
  "the offsets of %s are Luxon's",
  (zone) => {
    for (const year of [1850, 1965, 2026]) {
      const noon = DateTime.fromObject({ year, month: 7, day: 15, hour: 12 }, { zone });
      expect(instantOfWall(Date.UTC(year, 6, 15, 12), zone)).toBe(Math.round(noon.toMillis()));
    }
  },
);
