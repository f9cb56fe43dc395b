import { pairs, sort } from 'd3-array';
import { IANAZone } from 'luxon';
import { DAY, MINUTE } from '../../core/duration.js';
import { unitAround } from '../../core/grid.js';
import type { Span } from '../../core/span.js';
import { instantOf, type WrittenTime } from '../../core/time-text.js';
import type { Entry } from '../../records/entry.js';
import { orderOf } from './date-spellings.js';
import type { DateGuess } from './guess-dates.js';
import { snakeCase } from './names.js';
import type { TimeField } from './time-fields.js';

/** One time zone for each common offset. An offset does not show the country, so the user is asked to confirm it. */
export const ZONES = `UTC America/New_York Europe/Berlin Asia/Kolkata America/Los_Angeles America/Chicago Europe/London
  Asia/Shanghai Asia/Tokyo America/Denver Europe/Athens Europe/Moscow America/Sao_Paulo Australia/Sydney Asia/Dubai
  Asia/Karachi Asia/Kathmandu Asia/Dhaka Asia/Bangkok Asia/Tehran Africa/Lagos Africa/Johannesburg America/Bogota
  America/Halifax America/Mexico_City Australia/Brisbane Australia/Adelaide Pacific/Auckland Pacific/Honolulu`.split(
  /\s+/,
);

/** The share of records that must fit. Promoted rows and a wrong time zone put a few outside a window. */
export const MOSTLY = 0.9;
const CHANGES = /updated|modified|changed|edited|expir|until|deadline/;

export const timesOf = (field: TimeField, entries: readonly Entry[]): WrittenTime[] =>
  entries.flatMap((entry) => field.read(entry) ?? []);

/** A zone that has the offsets that these times carry. */
export function zoneOf(times: readonly WrittenTime[]): string {
  const carried = times.filter(({ offset }) => offset !== null).slice(0, 50);
  const fits = (zone: string) =>
    carried.every((time) => IANAZone.create(zone).offset(instantOf(time, zone)) * MINUTE === time.offset);
  return ZONES.find(fits) ?? 'UTC';
}

/** The widest span that the pasted dates may mean, with the last day included. */
export function spanOf({ from, to, unit, tick }: DateGuess, zone: string): Span {
  const last = instantOf(to, zone);
  return { start: instantOf(from, zone), end: tick ? last + tick : unitAround(unit, last, zone).end };
}

/** The share of the records whose time is in the span. A date is in it if any of its day is. */
export function shareIn(field: TimeField, entries: readonly Entry[], span: Span, zone: string): number {
  const inside = timesOf(field, entries).filter((time) => {
    const at = instantOf(time, zone);
    return time.hasTime ? span.start <= at && at <= span.end : span.start - DAY < at && at < span.end;
  });
  return inside.length / Math.max(entries.length, 1);
}

/** The fields that the request's dates may filter on, the likeliest first. */
export function fieldsInWindow(dates: DateGuess, fields: readonly TimeField[], entries: readonly Entry[]): TimeField[] {
  const { start, end } = spanOf(dates, 'UTC');
  const loose = { start: start - DAY, end: end + DAY };
  const asked = dates.slots.map(({ part }) => snakeCase(`${part.keys?.join(' ') ?? part.name} ${part.text}`)).join('_');
  const rank = (field: TimeField) => {
    const zone = zoneOf(timesOf(field, entries));
    const name = snakeCase(field.name);
    const isNamed = name.split('_').some((word) => word.length > 3 && !/date|time/.test(word) && asked.includes(word));
    const hints = [isNamed, !field.isBareNumber, !CHANGES.test(name), field.order === orderOf(dates.format)];
    const share = shareIn(field, entries, spanOf(dates, zone), zone);
    return hints.reduce((sum, holds) => sum * 2 + Number(holds), share === 1 ? 1 : 0);
  };
  const inWindow = fields.filter((field) => shareIn(field, entries, loose, 'UTC') >= MOSTLY);
  return sort(inWindow, (field) => -rank(field));
}

/** The field by which the records come newest first, but for a few promoted ones. */
export function newestFirstBy(fields: readonly TimeField[], entries: readonly Entry[]): TimeField | undefined {
  return fields.find((field) => {
    const times = timesOf(field, entries).map((time) => instantOf(time, 'UTC'));
    const steps = pairs(times, (earlier, later) => Math.sign(later - earlier));
    const [down = 0, up = 0] = [-1, 1].map((sign) => steps.filter((step) => step === sign).length);
    return !field.isBareNumber && times.length >= entries.length * MOSTLY && down > 1 && up <= down * (1 - MOSTLY);
  });
}
