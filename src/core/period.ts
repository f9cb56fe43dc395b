import { DateTime } from 'luxon';
import { DAY, parseDuration } from './duration.js';
import { UsageError } from './errors.js';
import { unitAround } from './grid.js';
import { memoize } from './memoize.js';
import type { Span } from './span.js';
import { instantOf, monthNamed, readWrittenTime, wallOfDay } from './time-text.js';
import { instantOfWall } from './wall-time.js';

/** An instant in the middle of a month that is written `2020-03`, `03/2020`, `Mar-2020` or the like. */
function readMonth(word: string): number | null {
  const [, first, second] = /^(\w+)[-/., ]+(\w+)$/.exec(word) ?? [];
  const [year = '', month = ''] = first?.length === 4 && Number(first) ? [first, second] : [second, first];
  if (!/^\d{4}$/.test(year)) return null;
  return wallOfDay(Number(year), /^\d\d?$/.test(month) ? Number(month) : monthNamed(month), 15);
}

/** The year, month or day that a text names, or null. An instant is a span of no width. */
export function readPeriod(text: string, zone: string, now: number): Span | null {
  const word = text.trim().toLowerCase();
  if (word === 'now') return { start: now, end: now };
  if (word === 'today' || word === 'yesterday') return unitAround('day', now, zone, word === 'today' ? 0 : -1);
  const ago = word === '0' ? null : parseDuration(word);
  if (ago !== null) {
    if (ago > 1_000_000 * DAY) return null;
    return /[dw]$/.test(word)
      ? unitAround('day', now, zone, -Math.round(ago / DAY))
      : { start: now - ago, end: now - ago };
  }
  if (/^[1-9]\d{3}$/.test(word)) return unitAround('year', Date.UTC(Number(word), 6), zone);
  const month = readMonth(word);
  if (month !== null) return unitAround('month', month, zone);
  const written = readWrittenTime(text.trim());
  if (!written) return null;
  const start = instantOf(written, zone);
  return { start, end: written.hasTime ? start : instantOfWall(written.wall + DAY, zone) };
}

/** As `readPeriod`, for a text that a user gave at `place`. */
export function parsePeriod(text: string, place: string, zone: string, now: number): Span {
  const period = readPeriod(text, zone, now);
  if (period) return period;
  const cause = /^\d\d?[./-]\d\d?[./-]\d{2,4}$/.test(text.trim())
    ? 'could be day first or month first'
    : 'is not a date';
  throw new UsageError(`${place}: "${text}" ${cause}. Write it like 2006-01-31, 2006-01, 2006, today or 30d.`);
}

export interface RangeOptions {
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}

/** `--from` and `--to` as one span, infinite at an end that is not given. */
export function parseRange({ from, to }: RangeOptions, zone: string, now: number): Span {
  const start = from === undefined ? -Infinity : parsePeriod(from, '--from', zone, now).start;
  const end = to === undefined ? Infinity : parsePeriod(to, '--to', zone, now).end;
  if (start >= end) throw new UsageError(`--from ${from} is not before --to ${to}. Swap them.`);
  return { start, end };
}

/** Thousands of partitions ask for the same few windows. */
const MOST_SPELLED = 100;

const spellerOf = memoize((zone: string) => {
  const spellerWith = (shift: number) =>
    memoize((edge: number) => {
      const format = unitAround('day', edge, zone).start === edge ? 'yyyy-MM-dd' : 'yyyy-MM-dd HH:mm:ss';
      return DateTime.fromMillis(edge + shift, { zone, locale: 'en-US' }).toFormat(format);
    }, MOST_SPELLED);
  return { start: spellerWith(0), end: spellerWith(-1) };
});

/** Formats a span for people, with both ends included. A time of day is shown only where an end is not at midnight. */
export function describeSpan(span: Span | null, zone: string): string {
  if (!span) return 'the whole catalogue';
  const spell = spellerOf(zone);
  const [first, last] = [spell.start(span.start), spell.end(span.end)];
  return first === last ? first : `${first} → ${last}`;
}
