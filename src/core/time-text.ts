import { DAY, HOUR, MINUTE, SECOND } from './duration.js';
import { instantOfWall } from './wall-time.js';

export interface WrittenTime {
  /** The date and time as written, in epoch milliseconds as if they were UTC. */
  readonly wall: number;
  /** The UTC offset that it carries, in milliseconds. */
  readonly offset: number | null;
  readonly hasTime: boolean;
  /** The digits of the second beyond its thousandths, without trailing zeros. */
  readonly finer?: string;
}

const FIRST_INSTANT = Date.parse('0001-01-01T00:00:00Z');
const END_OF_TIME = Date.parse('9999-12-31T00:00:00Z') + DAY;
/** The calendar repeats every 400 years. */
const ERA = 146_097 * DAY;
const LONGEST_SPELLING = 120;

/** Whether an instant is in the years 1 to 9999, which Postgres and ISO 8601 write in the same way. */
export const isInCalendar = (instant: number): boolean => instant >= FIRST_INSTANT && instant < END_OF_TIME;

const MONTHS = new Map(
  'january february march april may june july august september october november december'
    .split(' ')
    .flatMap((name, index) => [[name, index + 1] as const, [name.slice(0, 3), index + 1] as const]),
).set('sept', 9);

/** The number of an English month's name or abbreviation, or NaN. */
export const monthNamed = (name: string): number => MONTHS.get(name.toLowerCase()) ?? Number.NaN;

/** A day's midnight as if it were UTC, or null where the calendar has no such day. */
export function wallOfDay(year: number, month: number, day: number): number | null {
  if (!(year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1)) return null;
  // Adds 400 years and takes them off again, because Date.UTC reads the years below 100 as 19xx.
  const wall = Date.UTC(year + 400, month - 1, day);
  return day <= 28 || wall < Date.UTC(year + 400, month) ? wall - ERA : null;
}

const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?|[a-z]{3,9})\2(\d\d?)(?!\d)/i;
const DAY_FIRST = /^(\d\d?)(?:st|nd|rd|th|\.)?(?: of |[-/ ])?([a-z]{3,9})\.?,?[-/ ]?(\d{4})(?!\d)/i;
const MONTH_FIRST = /^([a-z]{3,9})\.?[-/ ]?(\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(\d{4})(?!\d)/i;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?=$|\D|\d{6}(?!\d))/;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? /i;
const YEAR_LAST = /^([a-z]{3} \d\d?) (\d\d:.+) (\d{4})$/i;
const DOT_NET = /^\/Date\((-?\d{1,15})(?:[+-]\d{4})?\)\/$/;

const CLOCK = /^(?:[T :_]|,? at |, | - )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\.?)? ?(.*)$/i;
const COMPACT_CLOCK = /^T?(\d\d)(\d\d)(\d\d)?(?:[.,](\d+))?()(.*)$/i;
const HOUR_CLOCK = /^(?: |,? at |, )(\d\d?)()()() ?([ap])\.?m\.? ?(.*)$/i;
const OFFSET = /^(?:(?:GMT|UTC) ?)?([+-])(\d\d?)(?::?(\d\d))?(?: ?\([^()]*\)|\[[^\]]*\]| [A-Z]{3,4})?$/i;
const UNIVERSAL = /^(?:Z|UTC?|GMT)(?:\[UTC\])?$/i;
const DAY_OFFSET = /^(?:Z|[+-]\d\d:\d\d)$/;
/** The zone names of RFC 2822. They count only in its date format, since elsewhere CST may mean China. */
const MAIL_ZONES = new Map(Object.entries({ EDT: -4, EST: -5, CDT: -5, CST: -6, MDT: -6, MST: -7, PDT: -7, PST: -8 }));

/** Parses a date or time in any unambiguous format. Null for others, such as `03/04/2026`. */
export function readWrittenTime(text: string): WrittenTime | null {
  if (text.length > LONGEST_SPELLING) return null;
  const time = readSpelling(text) ?? readUntidy(text.trim().replace(/\s+/g, ' '));
  return time && isInCalendar(time.wall - (time.offset ?? 0)) ? time : null;
}

function readUntidy(text: string): WrittenTime | null {
  const epoch = DOT_NET.exec(text);
  if (epoch) return { wall: Number(epoch[1]), offset: 0, hasTime: true };
  return readSpelling(text.replace(WEEKDAY, '').replace(YEAR_LAST, '$1 $3 $2'));
}

function readSpelling(text: string): WrittenTime | null {
  let match = YEAR_FIRST.exec(text);
  if (match) return withClock(match, match[1], Number(match[3]) || monthNamed(match[3] ?? ''), match[4]);
  match = DAY_FIRST.exec(text);
  if (match) return withClock(match, match[3], monthNamed(match[2] ?? ''), match[1], MAIL_ZONES);
  match = MONTH_FIRST.exec(text);
  if (match) return withClock(match, match[3], monthNamed(match[1] ?? ''), match[2]);
  match = COMPACT.exec(text);
  return match && withClock(match, match[1], Number(match[2]), match[3]);
}

function withClock(
  date: RegExpExecArray,
  year: string | undefined,
  month: number,
  day: string | undefined,
  zones?: ReadonlyMap<string, number>,
): WrittenTime | null {
  const midnight = wallOfDay(Number(year), month, Number(day));
  if (midnight === null) return null;
  const rest = date.input.slice(date[0].length);
  const clock = rest === '' ? null : (CLOCK.exec(rest) ?? COMPACT_CLOCK.exec(rest) ?? HOUR_CLOCK.exec(rest));
  if (!clock) return rest === '' || DAY_OFFSET.test(rest) ? { wall: midnight, offset: null, hasTime: false } : null;

  const [, hours, minutes, seconds, fraction, half, zone] = clock;
  let hour = Number(hours);
  if (half) {
    if (hour > 12) return null;
    hour = (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
  }
  const sinceMidnight = clockTime(hour, minutes, seconds, fraction?.slice(0, 3).padEnd(3, '0'));
  const offset = zone ? readOffset(zone, zones) : null;
  if (Number(minutes) > 59 || Number(seconds) > 60 || sinceMidnight > DAY || Number.isNaN(offset)) return null;
  const time = { wall: midnight + sinceMidnight, offset, hasTime: true };
  const finer = fraction && fraction.length > 3 && fraction.slice(3).replace(/0+$/, '');
  return finer ? { ...time, finer } : time;
}

function readOffset(text: string, zones: ReadonlyMap<string, number> | undefined): number {
  if (text === 'Z' || UNIVERSAL.test(text)) return 0;
  const match = OFFSET.exec(text);
  if (!match) return (zones?.get(text.toUpperCase()) ?? Number.NaN) * HOUR;
  const [hours, minutes] = [Number(match[2]), Number(match[3] ?? 0)];
  if (hours > 18 || minutes > 59) return Number.NaN;
  const size = hours * HOUR + minutes * MINUTE;
  return match[1] === '-' ? 0 - size : size;
}

/** The instant that a written time means. One without a UTC offset is read in `zone`. */
export const instantOf = ({ wall, offset }: WrittenTime, zone: string): number =>
  offset === null ? instantOfWall(wall, zone) : wall - offset;

/** Which comes first in a date such as `01/03/2020`. */
export type DayOrder = 'day' | 'month';

type Digits = string | number;

/** The milliseconds since midnight of a time of day. */
export const clockTime = (hour: Digits = 0, minute: Digits = 0, second: Digits = 0, millisecond: Digits = 0): number =>
  Number(hour) * HOUR + Number(minute) * MINUTE + Number(second) * SECOND + Number(millisecond);
