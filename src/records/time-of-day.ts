// A fast path for timestamps, most of which differ from an earlier one only in their `hh:mm:ss`.
import { HOUR, MINUTE, SECOND } from '../core/duration.js';
import { memoize } from '../core/memoize.js';
import type { WrittenTime } from '../core/time-text.js';
import type { TimeParser } from './time-format.js';

const MOST_DAYS = 50_000;
const COLON = ':'.charCodeAt(0);
const POINT = '.'.charCodeAt(0);
const ZERO = '0'.charCodeAt(0);
/** The first and the last moment of a day, and one that tells minutes from seconds. */
const PROBES = [
  ['00:00:00.000', 0],
  ['12:34:56.789', 12 * HOUR + 34 * MINUTE + 56 * SECOND],
  ['23:59:59.999', 23 * HOUR + 59 * MINUTE + 59 * SECOND],
] as const;

/** NaN where one of them is no digit. */
function digitsAt(text: string, start: number, count: number): number {
  let number = 0;
  for (let at = start; at < start + count; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    number = digit >= 0 && digit <= 9 ? 10 * number + digit : Number.NaN;
  }
  return number;
}

/** Gives what `parse` gives. It parses the text around a time of day once, and adds the time of day by arithmetic. */
export function readingEachDayOnce(parse: TimeParser): TimeParser {
  /** The day's midnight, if the digits between the two texts are read as its time of day. */
  function midnightOf(before: string, length: number, after: string): WrittenTime | null {
    let midnight: WrittenTime | null = null;
    for (const [clock, sinceMidnight] of PROBES) {
      const time = parse(before + clock.slice(0, length) + after);
      midnight ??= time;
      const due = (midnight?.wall ?? 0) + sinceMidnight + Number(clock.slice(9, length));
      if (!time?.hasTime || time.wall !== due || time.offset !== midnight?.offset || time.finer) return null;
    }
    return midnight;
  }
  const midnights = memoize((_day: string) => ({ uses: 0, midnight: null as WrittenTime | null }), MOST_DAYS);
  let latest = { before: '', length: 0, after: '', day: midnights('') };

  return (text) => {
    const start = text.indexOf(':') - 2;
    const [hour, minute, second] = [
      digitsAt(text, start, 2),
      digitsAt(text, start + 3, 2),
      digitsAt(text, start + 6, 2),
    ];
    if (!(hour < 24 && minute < 60 && second < 60 && text.charCodeAt(start + 5) === COLON)) return parse(text);
    const millisecond = text.charCodeAt(start + 8) === POINT ? digitsAt(text, start + 9, 3) : 0;
    const length = text.charCodeAt(start + 8) === POINT ? 12 : 8;
    if (Number.isNaN(millisecond) || digitsAt(text, start + length, 1) >= 0) return parse(text);

    const [before, after] = [text.slice(0, start), text.slice(start + length)];
    if (before !== latest.before || after !== latest.after || length !== latest.length)
      latest = { before, length, after, day: midnights(`${before}:${length}:${after}`) };
    const { day } = latest;
    // A day is probed only once that pays.
    if (++day.uses === PROBES.length) day.midnight = midnightOf(before, length, after);
    if (!day.midnight) return parse(text);
    const wall = day.midnight.wall + hour * HOUR + minute * MINUTE + second * SECOND + millisecond;
    return { wall, offset: day.midnight.offset, hasTime: true };
  };
}
