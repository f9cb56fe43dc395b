import type { Field } from '../config/dataset.js';
import { DAY, HOUR, MINUTE, SECOND } from '../core/duration.js';
import { createGrid } from '../core/grid.js';
import { isInCalendar, readWrittenTime, type WrittenTime } from '../core/time-text.js';
import { instantOfWall } from '../core/wall-time.js';
import { createTimeParser } from './time-format.js';

type Spelling = Pick<Field, 'format' | 'years_from'>;
type Canonicalise = (text: string) => string | null;

const MOST_REMEMBERED = 50_000;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));
const MINUTES = TWO_DIGITS.slice(0, 24).flatMap((hour) => TWO_DIGITS.map((minute) => `T${hour}:${minute}:`));
const PLAIN_CLOCK = /^([\w/-]{10,11}[ T])([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{3}))?)?(Z|[+-]\d\d:\d\d)?$/;

/** Days repeat from row to row. */
function remembering<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      if (known.size >= MOST_REMEMBERED) known.clear();
      value = compute(key);
      known.set(key, value);
    }
    return value;
  };
}

const spellDay = remembering((day: number) => new Date(day * DAY).toISOString().slice(0, 10));

function spellInstant(instant: number, finer = ''): string {
  const day = Math.floor(instant / DAY);
  const ms = instant - day * DAY;
  const fraction = ms % SECOND === 0 && !finer ? '.000Z' : `.${String(ms % SECOND).padStart(3, '0')}${finer}Z`;
  return spellDay(day) + MINUTES[Math.floor(ms / MINUTE)] + TWO_DIGITS[Math.floor(ms / SECOND) % 60] + fraction;
}

/** As `readWrittenTime`. Timestamps hardly repeat, but what stands around a plain clock does. */
function createClockReader(): (text: string) => WrittenTime | null {
  const readMidnight = remembering(readWrittenTime);
  let last = { day: '', zone: '', midnight: null as WrittenTime | null };
  return (text) => {
    const parts = PLAIN_CLOCK.exec(text);
    if (!parts) return readWrittenTime(text);
    const [, day = '', hour, minute, second = 0, millisecond = 0, zone = ''] = parts;
    if (day !== last.day || zone !== last.zone) last = { day, zone, midnight: readMidnight(`${day}00:00${zone}`) };
    if (!last.midnight) return readWrittenTime(text);
    const clock = Number(hour) * HOUR + Number(minute) * MINUTE + Number(second) * SECOND + Number(millisecond);
    return { wall: last.midnight.wall + clock, offset: last.midnight.offset, hasTime: true };
  };
}

function createReader({ format: formats = [], years_from }: Spelling): (text: string) => WrittenTime | null {
  const parsers = formats.map((format) => createTimeParser(format, years_from));
  const readBuiltIn = createClockReader();
  return (text) => {
    for (const parse of parsers) {
      const time = parse(text);
      if (time && isInCalendar(time.wall)) return time;
    }
    return readBuiltIn(text);
  };
}

/** To `2026-01-15`. A time that carries an offset gives the day that it was in `zone`, and without one the day as written. */
export function createDateReader(spelling: Spelling, zone: string | null): Canonicalise {
  const read = createReader(spelling);
  const days = zone === null ? null : createGrid('day', zone);
  return remembering((text) => {
    const time = read(text);
    if (!time) return null;
    const day = time.offset === null || !days ? Math.floor(time.wall / DAY) : days.indexOf(time.wall - time.offset);
    return isInCalendar(day * DAY) ? spellDay(day) : null;
  });
}

/** To `2026-01-15T09:30:00.000Z`, with more digits where the source gives them. */
export function createTimestampReader(spelling: Spelling, zone: string): Canonicalise {
  const read = createReader(spelling);
  return (text) => {
    const time = read(text);
    if (!time) return null;
    const instant = time.offset === null ? instantOfWall(time.wall, zone) : time.wall - time.offset;
    return isInCalendar(instant) ? spellInstant(instant, time.finer) : null;
  };
}

/** The instant of a canonical timestamp, or the midnight of a canonical date in `zone`. */
export function createInstantReader(zone: string): (canonical: string) => number {
  const midnightOf = remembering((day: string) => instantOfWall(Date.parse(day), zone));
  return (canonical) => (canonical.length === 10 ? midnightOf(canonical) : Date.parse(canonical));
}
