import { DAY, HOUR, MINUTE, SECOND } from './duration.js';
import { memoize } from './memoize.js';

const OFFSET = /GMT([+−-])(\d\d):(\d\d)(?::(\d\d))?/;

const formatOf = memoize(
  (timeZone: string) => new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset', hour: 'numeric' }),
);

/**
 * A zone's UTC offset at an instant, in milliseconds. It asks Intl directly, because Luxon takes twenty times as long.
 */
function offsetAt(instant: number, timeZone: string): number {
  if (Number.isNaN(new Date(instant).getTime())) return Number.NaN;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(formatOf(timeZone).format(instant)) ?? [];
  const size = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
  return sign === '+' ? size : 0 - size;
}

/** Each zone's offset at the start of each UTC day. It is cached because Intl is slow and days repeat. */
const dailyOffsets = memoize((zone: string) => memoize((day: number) => offsetAt(day * DAY, zone)));

/**
 * The instant at which a zone's clocks show `wall`, given as if it were UTC.
 * A time that occurs twice is the earlier instant; one that is skipped moves forward with the clocks.
 */
export function instantOfWall(wall: number, zone: string): number {
  if (zone === 'UTC') return wall;
  const day = Math.floor(wall / DAY);
  const before = dailyOffsets(zone)(day - 1);
  const after = dailyOffsets(zone)(day + 2);
  if (before === after) return wall - before;
  const fitting = [before, after].filter((offset) => offsetAt(wall - offset, zone) === offset);
  return wall - (fitting.length > 0 ? Math.max(...fitting) : before);
}
