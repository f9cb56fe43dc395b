import { DateTime } from 'luxon';
import { MINUTE, SECOND } from '../../core/duration.js';
import type { WrittenTime } from '../../core/time-text.js';
import { readSpelled, type Spelled, spelledIn } from './date-spellings.js';
import { snakeCase } from './names.js';
import { newPart, type ParsedRequest, type RequestPart, type Slot, wholeOf } from './request.js';

/** One way to read the dates of a request. */
export interface DateGuess {
  /** `single`: one file a day, month or year. `open`: a start, to which an end was added on trial. */
  readonly kind: 'range' | 'single' | 'open';
  readonly slots: readonly Slot[];
  readonly format: string;
  readonly unit: 'day' | 'month' | 'year';
  /** The format's precision in milliseconds, where it is finer than a day. */
  readonly tick: number | null;
  readonly from: WrittenTime;
  readonly to: WrittenTime;
}

interface FoundDate extends Spelled {
  readonly part: RequestPart;
  readonly role: 'from' | 'to' | undefined;
}

const FROM_WORD = /from|start|begin|since|after|(?<![a-z])(?:min|gte?|ge|von|ab)(?![a-z])|mindate|>/g;
const TO_WORD = /until|till|before|end|(?<![a-z])(?:date)?(?:to|max|lte?|le|bis|thru|through)(?:date|dt)?(?![a-z])|</g;
const PARTNERS = new Map(
  Object.entries({ from: 'to', start: 'end', begin: 'end', since: 'until', after: 'before', min: 'max', gte: 'lte' }),
);
const NO_FILTER = /version|cursor|token|offset|limit|size|^(?:rows|per_page|count|v)$|(?:^|_)id$/;

/** Whether a date is a start or an end, judged by the last such word before it in the parameter's name or value. */
function roleOf(part: RequestPart, start: number): FoundDate['role'] {
  const name = part.where === 'path' ? '' : (part.keys?.join(' ') ?? part.name);
  const context = `${name} ${part.text.slice(0, start)}`.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase();
  const last = (word: RegExp) => [...context.matchAll(word)].at(-1)?.index ?? -1;
  if (/(?:\.\.|\/|\bto )$/i.test(context) && spelledIn(part.text.slice(0, start)).length > 0) return 'to';
  return last(FROM_WORD) === last(TO_WORD) ? undefined : last(FROM_WORD) > last(TO_WORD) ? 'from' : 'to';
}

function datesIn(parts: readonly RequestPart[]): FoundDate[] {
  return parts
    .filter(({ name }) => !NO_FILTER.test(snakeCase(name)))
    .flatMap((part) => spelledIn(part.text).map((spelled) => ({ ...spelled, part, role: roleOf(part, spelled.start) })))
    .filter(({ part, start, end }) => {
      const around = `${part.text[start - 1] ?? ''}${part.text[end] ?? ''}`;
      return part.where === 'path' || !/[a-z]/i.test(around);
    });
}

function precisionOf(format: string): Pick<DateGuess, 'unit' | 'tick'> {
  if (/^(?:iso|unix_ms|unix_us)$|S/.test(format)) return { unit: 'day', tick: 1 };
  if (/^unix$|s/.test(format)) return { unit: 'day', tick: SECOND };
  if (format.includes('m')) return { unit: 'day', tick: MINUTE };
  return { unit: format.includes('d') ? 'day' : format.includes('M') ? 'month' : 'year', tick: null };
}

const slotOf = ({ part, start, end }: FoundDate, fill: string): Slot => ({ part, start, end, fill });

function rangesOf(first: FoundDate, second: FoundDate): DateGuess[] {
  const swapped = first.role === 'to' && second.role !== 'to';
  const [a, b] = swapped || (second.role === 'from' && first.role !== 'from') ? [second, first] : [first, second];
  // 1/3/2020 shows that the source does not pad, which 15/10/2020 cannot.
  return (a.text.length <= b.text.length ? a : b).formats.flatMap((format) => {
    const [from, to] = [readSpelled(a.text, format), readSpelled(b.text, format)];
    if (!from || !to || from.wall > to.wall) return [];
    return { kind: 'range', slots: [slotOf(a, '{from}'), slotOf(b, '{to}')], format, ...precisionOf(format), from, to };
  });
}

/** The slots for other places that repeat a date, such as the folders of `/2020/03/prices-2020-03-02.csv`. */
function repeatsOf(date: FoundDate, format: string, { wall }: WrittenTime, all: readonly FoundDate[]): Slot[] {
  const repeats = all.filter((other) => other !== date && other.text === date.text);
  const day = DateTime.fromMillis(wall, { zone: 'UTC', locale: 'en-US' });
  const taken = [date, ...repeats].filter(({ part }) => part === date.part);
  const folders = date.part.where === 'path' ? [...date.part.text.matchAll(/(?<=\/)[^/]+(?=\/)/g)] : [];
  const echoes = folders.flatMap(({ 0: folder, index: start }) => {
    const end = start + folder.length;
    const tokens = ['yyyy', 'yyyy-MM', 'yyyyMM', 'MM', 'MMM', 'MMMM', ...(format.includes('d') ? ['dd'] : [])];
    const token = tokens.find((each) => day.toFormat(each) === folder);
    const isFree = taken.every((other) => other.end <= start || end <= other.start);
    return token && isFree ? [{ part: date.part, start, end, fill: `{from:${token}}` }] : [];
  });
  return [...repeats.map((other) => slotOf(other, '{from}')), ...echoes];
}

function singlesOf(date: FoundDate, all: readonly FoundDate[], request: ParsedRequest, now: number): DateGuess[] {
  const { part, role } = date;
  const word = [...PARTNERS.keys()].find((each) => part.name.toLowerCase().includes(each));
  return date.formats.flatMap((format): DateGuess[] => {
    const from = readSpelled(date.text, format);
    if (!from || role === 'to') return [];
    const shared = { format, ...precisionOf(format), from };
    if (role !== 'from' || part.where === 'path') {
      const slots = [slotOf(date, '{from}'), ...repeatsOf(date, format, from, all)];
      return [{ ...shared, kind: 'single', slots, tick: null, to: from }];
    }
    if (!word || date.text !== part.text) return [];
    const partner = PARTNERS.get(word) ?? '';
    const name = part.name.replace(new RegExp(word, 'i'), (found) =>
      found === word ? partner : partner.replace(/./, (letter) => letter.toUpperCase()),
    );
    const end = request.parts.find((each) => each.name === name) ?? newPart(request, name, part);
    const slots = [slotOf(date, '{from}'), wholeOf(end, '{to}')];
    return [{ ...shared, kind: 'open', slots, to: { ...from, wall: now } }];
  });
}

/** Reads a date that is split over parameters, as in `year=2020&month=3`. */
function piecewise(parts: readonly RequestPart[]): DateGuess[] {
  const [year, month, day] = ['year', 'month', 'day'].map((name) =>
    parts.find((part) => part.name.toLowerCase() === name && /^\d{1,4}$/.test(part.text)),
  );
  const from = year && month && readSpelled(`${year.text}-${month.text}-${day?.text ?? 1}`, 'yyyy-M-d');
  if (!from) return [];
  const width = [month, day].some((part) => part?.text.startsWith('0')) ? 2 : 1;
  const slots = [
    wholeOf(year, '{from:yyyy}'),
    wholeOf(month, `{from:${'M'.repeat(width)}}`),
    ...(day ? [wholeOf(day, `{from:${'d'.repeat(width)}}`)] : []),
  ];
  return [{ kind: 'single', slots, format: 'yyyy-MM-dd', unit: day ? 'day' : 'month', tick: null, from, to: from }];
}

/** A Unix time that fills a whole JSON string is sent as a number, unless its placeholder names a format for text. */
function keepingJsonStrings(guess: DateGuess): DateGuess {
  const token = { unix: 'X', unix_ms: 'x' }[guess.format];
  const pasted = guess.slots[0]?.part;
  if (!token || pasted?.where !== 'body' || pasted.isNumber || !/^\d+$/.test(pasted.text)) return guess;
  const slots = guess.slots.map((slot) => ({ ...slot, fill: slot.fill?.replace('}', `:${token}}`) ?? null }));
  return { ...guess, slots };
}

/** The readings of the dates in `parts`, the likeliest first. The answers decide among them. */
export function guessDates(request: ParsedRequest, parts: readonly RequestPart[], now: number): DateGuess[] {
  const found = datesIn(parts).slice(0, 12);
  const pairs = found.flatMap((first, index) => found.slice(index + 1).map((second) => [first, second] as const));
  const isNamed = ([a, b]: readonly [FoundDate, FoundDate]) => Boolean(a.role && b.role && a.role !== b.role);
  const isEcho = ([a, b]: readonly [FoundDate, FoundDate]) => a.text === b.text && a.part.where === 'path';
  const ranges = [...pairs.filter(isNamed), ...pairs.filter((pair) => !isNamed(pair) && !isEcho(pair))].flatMap(
    ([a, b]) => rangesOf(a, b),
  );
  const fullest = found.toSorted((a, b) => b.text.length - a.text.length);
  const singles = fullest.flatMap((date) => singlesOf(date, found, request, now));
  // Ranges of days are preferred, because what looks like a pair of years may be two prices.
  const days = ranges.filter(({ unit }) => unit === 'day');
  return (days.length > 0 ? days : [...ranges, ...piecewise(parts), ...singles]).map(keepingJsonStrings);
}

/** The parameters outside `slots` that hold a whole date. */
export const fixedDates = (parts: readonly RequestPart[], slots: readonly Slot[]): string[] =>
  datesIn(parts)
    .filter(({ formats: [format = ''], role }) => /d|iso/.test(format) || (role && format.startsWith('unix')))
    .filter(({ part, start }) => !slots.some((slot) => slot.part === part && slot.start <= start && start < slot.end))
    .map(({ part }) => part.name);
