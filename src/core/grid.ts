import { DateTime, IANAZone } from 'luxon';
import { DAY, HOUR, MINUTE, SECOND } from './duration.js';
import { memoize } from './memoize.js';
import type { Span } from './span.js';
import { instantOfWall } from './wall-time.js';

export const UNITS = ['year', 'month', 'day', 'hour', 'minute', 'second'] as const;
export type Unit = (typeof UNITS)[number];

export const NOMINAL_LENGTH: Record<Unit, number> = {
  year: 365 * DAY,
  month: 30 * DAY,
  day: DAY,
  hour: HOUR,
  minute: MINUTE,
  second: SECOND,
};

/** Numbers the smallest windows of a zone, so that planning is integer arithmetic. */
export interface Grid {
  readonly unit: Unit;
  /** The usual length of one unit, in milliseconds. */
  readonly length: number;
  indexOf(instant: number): number;
  startOf(index: number): number;
}

export function createGrid(unit: Unit, zone: string): Grid {
  const length = NOMINAL_LENGTH[unit];
  if (length < DAY) {
    // Shifts the grid by the zone's offset, because hours begin on the half hour in some zones.
    const phase = (IANAZone.create(zone).offset(Date.UTC(2020, 0)) * MINUTE) % length;
    return {
      unit,
      length,
      indexOf: (instant) => Math.floor((instant + phase) / length),
      startOf: (index) => index * length - phase,
    };
  }
  const startOf = memoize((index: number) =>
    instantOfWall(unit === 'day' ? index * DAY : Date.UTC(1970, unit === 'month' ? index : index * 12), zone),
  );
  const indexOf = (instant: number): number => {
    let index = Math.floor(instant / DAY);
    if (unit !== 'day') {
      const date = new Date(instant);
      const years = date.getUTCFullYear() - 1970;
      index = unit === 'year' ? years : years * 12 + date.getUTCMonth();
    }
    while (instant < startOf(index)) index--;
    while (instant >= startOf(index + 1)) index++;
    return index;
  };
  return { unit, length, indexOf, startOf };
}

/** The keys of a source's `window` that divide its time. `step` is a whole number of units. */
interface WindowUnits {
  readonly unit: Unit;
  readonly step?: number | undefined;
}

export const unitLength = ({ unit, step }: WindowUnits): number => step ?? NOMINAL_LENGTH[unit];

/** The grid of a source. With a `step`, that is its smallest window. */
export function gridOf({ window, timezone }: { readonly window: WindowUnits; readonly timezone: string }): Grid {
  const grid = createGrid(window.unit, timezone);
  const length = unitLength(window);
  const units = length / grid.length;
  if (units === 1) return grid;
  return {
    unit: grid.unit,
    length,
    indexOf: (instant) => Math.floor(grid.indexOf(instant) / units),
    startOf: (index) => grid.startOf(index * units),
  };
}

/** The units that a span of time touches. */
export const toUnits = (grid: Grid, span: Span): Span => ({
  start: grid.indexOf(span.start),
  end: grid.indexOf(span.end - 1) + 1,
});

export const toTime = (grid: Grid, units: Span): Span => ({
  start: grid.startOf(units.start),
  end: grid.startOf(units.end),
});

export const dayOf = (instant: number, zone: string): string =>
  DateTime.fromMillis(instant, { zone }).toISODate() ?? '';

/** Windows of at most `width` units that cover the units a span touches, each once. */
export function tile(grid: Grid, span: Span, width: number): Span[] {
  const units = toUnits(grid, span);
  return Array.from({ length: Math.ceil((units.end - units.start) / width) }, (_, index) => {
    const start = units.start + index * width;
    return toTime(grid, { start, end: Math.min(start + width, units.end) });
  });
}

/** The whole unit that holds an instant, or the one `shift` units later. */
export function unitAround(unit: Unit, instant: number, zone: string, shift = 0): Span {
  const grid = createGrid(unit, zone);
  const start = grid.indexOf(instant) + shift;
  return toTime(grid, { start, end: start + 1 });
}
