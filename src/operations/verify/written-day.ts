import type { DayOrder } from '../../core/time-text.js';

const MIDNIGHT = /[T ,]+(?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)?\s?AM)$/i;
const NUMERIC_DAY = /^(\d\d?)[./-](\d\d?)[./-](\d{4})(?=$|\s)/;

/** The order that a file's dates show, where they agree on one: `31/03/2020` tells how to read `01/03/2020`. */
export function dayOrderOf(dates: readonly string[]): DayOrder | null {
  const parts = dates.map((text) => NUMERIC_DAY.exec(text));
  const [dayFirst, monthFirst] = [1, 2].map((place) => parts.some((match) => Number(match?.[place]) > 12));
  return dayFirst === monthFirst ? null : dayFirst ? 'day' : 'month';
}

/** Takes off the midnight that a spreadsheet adds to a day, and the decimal place that it adds to a year. */
export const withoutPadding = (text: string): string => text.replace(MIDNIGHT, '').replace(/^(\d{4})[.,]0+$/, '$1');

/** Puts the year first in a date such as `31/03/2020`. Leaves it as it is if it could mean two days. */
export function withYearFirst(text: string, order: DayOrder | null): string {
  return text.replace(NUMERIC_DAY, (written, first: string, second: string, year: string) => {
    if (!order && Number(first) !== Number(second)) return written;
    const [month, day] = order === 'day' ? [second, first] : [first, second];
    return `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  });
}
