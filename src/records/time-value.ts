import type { Field } from '../config/dataset.js';
import { DAY, MINUTE, SECOND } from '../core/duration.js';
import { createGrid } from '../core/grid.js';
import { memoize } from '../core/memoize.js';
import { instantOf, isInCalendar, readWrittenTime, type WrittenTime } from '../core/time-text.js';
import { instantOfWall } from '../core/wall-time.js';
import { createTimeParser } from './time-format.js';
import { readingEachDayOnce } from './time-of-day.js';

type TimeOptions = Pick<Field, 'format' | 'years_from'>;
type Canonicalise = (text: string) => string | null;

const CACHE_LIMIT = 50_000;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));
const MINUTES = TWO_DIGITS.slice(0, 24).flatMap((hour) => TWO_DIGITS.map((minute) => `T${hour}:${minute}:`));

/** Caches work on days, which repeat from row to row. */
const cached = <K, V>(compute: (key: K) => V) => memoize(compute, CACHE_LIMIT);

const spellDay = cached((day: number) => new Date(day * DAY).toISOString().slice(0, 10));

/** A row's time is asked for right after it was spelled, and this saves parsing it again. */
const spelled = { text: '', instant: 0 };

function spellInstant(instant: number, finer = ''): string {
  const day = Math.floor(instant / DAY);
  const ms = instant - day * DAY;
  const fraction = ms % SECOND === 0 && !finer ? '.000Z' : `.${String(ms % SECOND).padStart(3, '0')}${finer}Z`;
  spelled.text = spellDay(day) + MINUTES[Math.floor(ms / MINUTE)] + TWO_DIGITS[Math.floor(ms / SECOND) % 60] + fraction;
  spelled.instant = instant;
  return spelled.text;
}

function createReader({ format: formats = [], years_from }: TimeOptions): (text: string) => WrittenTime | null {
  const parsers = formats.map((format) => createTimeParser(format, years_from));

  return (text) => {
    for (const parse of parsers) {
      const time = parse(text);
      if (time && isInCalendar(time.wall)) return time;
    }
    return readWrittenTime(text);
  };
}

/**
 * Converts a text to the form `2026-01-15`. A time with an offset gives its day in `zone`; any other gives the day as
 * written.
 */
export function createDateReader(spelling: TimeOptions, zone: string | null): Canonicalise {
  const read = createReader(spelling);
  const days = zone === null ? null : createGrid('day', zone);
  return cached((text) => {
    const time = read(text);
    if (!time) return null;
    const day = time.offset === null || !days ? Math.floor(time.wall / DAY) : days.indexOf(time.wall - time.offset);
    return isInCalendar(day * DAY) ? spellDay(day) : null;
  });
}

/** Converts a text to the form `2026-01-15T09:30:00.000Z`, with more digits where the source gives them. */
export function createTimestampReader(spelling: TimeOptions, zone: string): Canonicalise {
  const read = readingEachDayOnce(createReader(spelling));
  return (text) => {
    const time = read(text);
    if (!time) return null;
    const instant = instantOf(time, zone);
    return isInCalendar(instant) ? spellInstant(instant, time.finer) : null;
  };
}

/** The instant of a canonical timestamp, or the midnight of a canonical date in `zone`. */
export function createInstantReader(zone: string): (canonical: string) => number {
  const midnightOf = cached((day: string) => instantOfWall(Date.parse(day), zone));
  return (canonical) => {
    if (canonical.length === 10) return midnightOf(canonical);
    return canonical === spelled.text ? spelled.instant : Date.parse(canonical);
  };
}
