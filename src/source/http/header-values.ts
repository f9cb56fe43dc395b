import { DAY } from '../../core/duration.js';
import type { HeaderMap } from './wire.js';

const LONGEST_WAIT = 3650 * DAY;

/** NaN for anything but a plain number that is not negative. */
export const numberIn = (text = ''): number => (/^\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : Number.NaN);

/** HTTP dates are in GMT, though the oldest spelling does not say so. */
export const parseDate = (text = ''): number =>
  /\d\d:\d\d:\d\d/.test(text)
    ? Date.parse(/(GMT|UTC|Z|[+-]\d\d:?\d\d)$/i.test(text) ? text : `${text} GMT`)
    : Number.NaN;

/** The server's own time where it gives one, as its clock may differ from ours. */
export const serverTime = (headers: HeaderMap, now: number): number => parseDate(headers.date) || now;

/** A wait in whole milliseconds, small enough to add to a date. */
export const inBounds = (wait: number | undefined): number | undefined =>
  wait === undefined ? undefined : Math.min(LONGEST_WAIT, Math.max(0, Math.ceil(wait)));
