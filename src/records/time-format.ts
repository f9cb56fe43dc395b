import { DateTime, type DateTimeOptions } from 'luxon';
import { hasShortYear } from '../config/values.js';
import { DAY, MINUTE } from '../core/duration.js';
import { clockTime, monthNamed, readWrittenTime, type WrittenTime, wallOfDay } from '../core/time-text.js';
import { canonicalDecimal } from './decimal.js';

export type TimeParser = (text: string) => WrittenTime | null;

/**
 * The format tokens that are parsed by a regular expression. Luxon takes longer for one value than the rest of a row
 * does.
 */
const PLAIN_TOKENS = new Map(
  Object.entries({
    yyyy: '(?<year>\\d{4})',
    MMMM: '(?<month>[a-z]{3,9})',
    MMM: '(?<month>[a-z]{3,9})',
    MM: '(?<month>\\d\\d)',
    M: '(?<month>\\d\\d?)',
    dd: '(?<day>\\d\\d)',
    d: '(?<day>\\d\\d?)',
    HH: '(?<hour>[01]\\d|2[0-4])',
    H: '(?<hour>[01]?\\d|2[0-4])',
    mm: '(?<minute>[0-5]\\d)',
    ss: '(?<second>[0-5]\\d)',
    SSS: '(?<millisecond>\\d{3})',
  }),
);

/**
 * Creates a parser for Luxon tokens, `iso`, `unix`, `unix_ms` or `unix_us`. `yy` is read as a year from `yearsFrom` on.
 */
export function createTimeParser(format: string, yearsFrom?: number): TimeParser {
  if (format === 'iso') return readWrittenTime;
  if (format === 'unix' || format === 'unix_ms') return (text) => readEpoch(text, format === 'unix' ? 3 : 0);
  if (format === 'unix_us') return (text) => readEpoch(`${canonicalDecimal(text)}e-3`, 0);
  return plainParser(format) ?? luxonParser(format, yearsFrom);
}

/** Parses a Unix time. `places` is how many digits after the point are whole milliseconds. */
function readEpoch(text: string, places: number): WrittenTime | null {
  const decimal = canonicalDecimal(text);
  if (decimal === null || decimal.length > 40) return null;
  if (!decimal.includes('.')) return { wall: Number(decimal) * 10 ** places, offset: 0, hasTime: true };
  const [whole = '', fraction = ''] = decimal.split('.');
  const wall = Number(whole + fraction.slice(0, places).padEnd(places, '0'));
  const finer = fraction.slice(places);
  if (!finer || !whole.startsWith('-')) return { wall, offset: 0, hasTime: true, finer };
  // A negative time's fraction counts backwards, so it is converted to count forwards from the millisecond before.
  const rest = String(10n ** BigInt(finer.length) - BigInt(finer)).padStart(finer.length, '0');
  return { wall: wall - 1, offset: 0, hasTime: true, finer: rest };
}

function plainParser(format: string): TimeParser | null {
  const tokens = format.match(/'[^']+'|([a-z])\1*|./gi) ?? [];
  const letters = tokens.filter((token) => /^[a-z]|^'$/i.test(token));
  const kinds = new Set(letters.map((token) => token[0]));
  const isPlain = letters.every((token) => PLAIN_TOKENS.has(token)) && kinds.size === letters.length;
  if (!isPlain || !kinds.has('y')) return null;
  const literal = (token: string) => token.replaceAll("'", '').replace(/[^\w\s]/g, '\\$&');
  const pattern = new RegExp(`^${tokens.map((token) => PLAIN_TOKENS.get(token) ?? literal(token)).join('')}$`, 'i');
  return (text) => {
    const parts = pattern.exec(text)?.groups;
    if (!parts) return null;
    const { year, month = '1', day = 1, hour, minute, second, millisecond } = parts;
    const midnight = wallOfDay(Number(year), Number(month) || monthNamed(month), Number(day));
    const clock = clockTime(hour, minute, second, millisecond);
    // 24:00 is the next midnight, and no time is later.
    if (midnight === null || clock > DAY) return null;
    return { wall: midnight + clock, offset: null, hasTime: kinds.has('H') };
  };
}

function luxonParser(format: string, yearsFrom: number | undefined): TimeParser {
  const options = { locale: 'en-US', zone: 'UTC', setZone: true };
  const tokens = format.replace(/'[^']*'/g, '');
  const carriesOffset = /z/i.test(tokens);
  const hasTime = /[HhTt]/.test(tokens);
  const parser = DateTime.buildFormatParser(format, options);
  const parse = (text: string) => DateTime.fromFormatParser(text, parser, options);
  const read = yearsFrom !== undefined && hasShortYear(format) ? centuryParser(format, yearsFrom, options) : parse;
  return (text) => {
    let time: DateTime;
    try {
      time = read(text.replace(/\bsept\b/i, 'Sep'));
    } catch {
      // Tokens that contradict each other, such as H with a, read nothing.
      return null;
    }
    const offset = time.offset * MINUTE;
    return time.isValid ? { wall: time.toMillis() + offset, offset: carriesOffset ? offset : null, hasTime } : null;
  };
}

/**
 * Parses a format with a two-digit year. Luxon would choose the century itself and check weekdays and leap days against
 * it, so each pair of digits is expanded to a full year and tried. A four-digit year stays as it is.
 */
function centuryParser(format: string, yearsFrom: number, options: DateTimeOptions): (text: string) => DateTime {
  const marked = format.replace(/'[^']*'|y+|k+/g, (token) => (/^(yy|kk)$/.test(token) ? `<${token}${token}>` : token));
  const parser = DateTime.buildFormatParser(marked, options);
  const inFull = (year: number) => String(yearsFrom + ((year - (yearsFrom % 100) + 100) % 100)).padStart(4, '0');
  return (text) => {
    for (const length of [2, 4]) {
      for (const { index, 1: digits = '' } of text.matchAll(new RegExp(`(?=(\\d{${length}}))`, 'g'))) {
        const year = length === 2 ? inFull(Number(digits)) : digits;
        const spelled = `${text.slice(0, index)}<${year}>${text.slice(index + length)}`;
        const time = DateTime.fromFormatParser(spelled, parser, options);
        if (time.isValid) return time;
      }
    }
    return DateTime.invalid('no year');
  };
}
