import { DAY, HOUR, MINUTE, SECOND } from './duration.js';

const OFFSET = /GMT([+−-])(\d\d):(\d\d)(?::(\d\d))?/;

const offsetsByZone = new Map<string, Map<number, number>>();
const formats = new Map<string, Intl.DateTimeFormat>();

/** Luxon works it out from a whole date, which takes twenty times as long. */
function offsetAt(instant: number, timeZone: string): number {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset', hour: 'numeric' });
  formats.set(timeZone, format);
  if (Number.isNaN(new Date(instant).getTime())) return Number.NaN;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(format.format(instant)) ?? [];
  const size = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
  return sign === '+' ? size : 0 - size;
}

/** Asking Intl for an offset is slow, and days repeat where timestamps do not. */
function offsetOnDay(day: number, zone: string): number {
  let offsets = offsetsByZone.get(zone);
  if (!offsets) {
    offsets = new Map();
    offsetsByZone.set(zone, offsets);
  }
  let offset = offsets.get(day);
  if (offset === undefined) {
    offset = offsetAt(day * DAY, zone);
    offsets.set(day, offset);
  }
  return offset;
}

/**
 * The instant at which a zone's clocks show `wall`, given as if it were UTC.
 * A time that occurs twice is the earlier instant; one that is skipped moves forward with the clocks.
 */
export function instantOfWall(wall: number, zone: string): number {
  if (zone === 'UTC') return wall;
  const day = Math.floor(wall / DAY);
  const before = offsetOnDay(day - 1, zone);
  const after = offsetOnDay(day + 2, zone);
  if (before === after) return wall - before;
  const fitting = [before, after].filter((offset) => offsetAt(wall - offset, zone) === offset);
  return wall - (fitting.length > 0 ? Math.max(...fitting) : before);
}
