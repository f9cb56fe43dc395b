import { memoize } from '../../core/memoize.js';
import type { DayOrder, WrittenTime } from '../../core/time-text.js';
import { createTimeParser } from '../../records/time-format.js';

/** A stretch of a text that reads as a time. */
export interface Spelled {
  readonly start: number;
  readonly end: number;
  readonly text: string;
  /** Several where day and month could be either way round; the day-first one leads. */
  readonly formats: readonly string[];
}

type DatePattern = readonly [pattern: RegExp, formats: (match: RegExpExecArray) => string[]];

const monthToken = (name = '') => (name.length > 3 && !/^sept$/i.test(name) ? 'MMMM' : 'MMM');
const yearToken = (digits = '') => 'y'.repeat(digits.length);
const tokensFor = (...numbers: (string | undefined)[]) =>
  numbers.some((digits) => digits?.length === 1) ? ['d', 'M'] : ['dd', 'MM'];

/** The date patterns to look for, each with its formats. Where two matches overlap, the pattern listed first wins. */
const SPELLINGS: readonly DatePattern[] = [
  [
    /\d{4}([-/._])(\d\d?)\1(\d\d?)/,
    ([, mark, month, day]) => [['yyyy', ...tokensFor(month, day).reverse()].join(mark)],
  ],
  [
    /(\d\d?)([-/._])(\d\d?)\2(\d{4}|\d\d)/,
    ([, first, mark, second, year]) => {
      const tokens = tokensFor(first, second);
      return [tokens, tokens.toReversed()].map((order) => [...order, yearToken(year)].join(mark));
    },
  ],
  [
    /(\d\d?)([-/ ]?)([a-z]{3,9})\2(\d{4}|\d\d)/,
    ([, day, mark, month, year]) => [[tokensFor(day)[0], monthToken(month), yearToken(year)].join(mark)],
  ],
  [
    /([a-z]{3,9}) (\d\d?)(,?) \d{4}/,
    ([, month, day, comma]) => [`${monthToken(month)} ${tokensFor(day)[0]}${comma} yyyy`],
  ],
  [/\d{8}T\d{6}(Z?)/, ([, zone]) => [`yyyyMMdd'T'HHmmss${zone && "'Z'"}`]],
  [/\d{16}/, () => ['unix_us']],
  [/\d{14}/, () => ['yyyyMMddHHmmss']],
  [/\d{13}/, () => ['unix_ms']],
  [/\d{12}/, () => ['yyyyMMddHHmm']],
  [/\d{9,10}/, () => ['unix']],
  [/\d{8}/, () => ['yyyyMMdd', 'ddMMyyyy', 'MMddyyyy']],
  [/\d{4}([-/_]?)\d\d/, ([, mark]) => [`yyyy${mark}MM`]],
  [/\d{4}/, () => ['yyyy']],
];

const CLOCK = /^(T| |, )(\d\d?):\d\d(:\d\d)?(?:\.(\d{3,}))?( ?[AP]M)?(Z|[+-]\d\d:?\d\d)?/i;
const EARLIEST = Date.UTC(1900, 0);
const EARLIEST_EPOCH = Date.UTC(1990, 0);
const LATEST = Date.UTC(2100, 0);

function clockFormat([, mark, hour, seconds, fraction, half, zone = '']: RegExpExecArray): string {
  const hours = (half ? 'h' : 'H').repeat(hour?.length ?? 2);
  const finer = fraction ? `.SSS${'0'.repeat(fraction.length - 3)}` : '';
  const offset = /^z$/i.test(zone) ? "'Z'" : zone && (zone.includes(':') ? 'ZZ' : 'ZZZ');
  return `${mark === 'T' ? "'T'" : mark}${hours}:mm${seconds ? ':ss' : ''}${finer}${half?.replace(/\w+/, 'a') ?? ''}${offset}`;
}

const parserOf = memoize(createTimeParser);

/** Parses a text in a format. Null if the time is so far off that the text is more likely some other number. */
export function readSpelled(text: string, format: string): WrittenTime | null {
  const time = parserOf(format)(
    format.includes('SSS0') ? text.replace(/(?<=\.\d{3})\d+/, (rest) => rest.replace(/./g, '0')) : text,
  );
  if (!time || time.wall < (format.startsWith('unix') ? EARLIEST_EPOCH : EARLIEST) || time.wall >= LATEST) return null;
  return format.endsWith("'Z'") ? { ...time, offset: 0 } : time;
}

/** Finds the dates and times in a text, from left to right. */
export function spelledIn(text: string): Spelled[] {
  const found: Spelled[] = [];
  for (const [pattern, formatsOf] of SPELLINGS) {
    for (const match of text.matchAll(new RegExp(`(?<!\\d)${pattern.source}(?!\\d)`, 'gi'))) {
      const clock = CLOCK.exec(text.slice(match.index + match[0].length));
      const whole = match[0] + (clock?.[0] ?? '');
      const [start, end] = [match.index, match.index + whole.length];
      const formats = formatsOf(match)
        .map((format) => format + (clock ? clockFormat(clock) : ''))
        .map((format) => (format === "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'" ? 'iso' : format))
        .filter((format) => readSpelled(whole, format));
      if (formats.length > 0 && found.every((other) => other.end <= start || end <= other.start))
        found.push({ start, end, text: whole, formats });
    }
  }
  return found.sort((a, b) => a.start - b.start);
}

/** Which comes first, in a format that has both as numbers before the year. */
export const orderOf = (format: string): DayOrder | undefined =>
  /^d+\W?M{1,2}(?!M)/.test(format) ? 'day' : /^M{1,2}\W?d/.test(format) ? 'month' : undefined;
