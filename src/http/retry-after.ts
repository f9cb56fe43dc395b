import { DAY, SECOND } from '../model/duration.js';
import type { HeaderMap } from './wire.js';

const LONGEST = 3650 * DAY;

/** HTTP dates are in GMT, though the oldest spelling does not say so. */
const parseDate = (text = '') =>
  /\d\d:\d\d:\d\d/.test(text)
    ? Date.parse(/(GMT|UTC|Z|[+-]\d\d:?\d\d)$/i.test(text) ? text : `${text} GMT`)
    : Number.NaN;

/** The wait that an answer asks for, in milliseconds. A date is held against the server's own clock where it gives one. */
export function waitAskedFor(headers: HeaderMap, now: number): number | undefined {
  const serverNow = parseDate(headers.date) || now;
  const text = headers['retry-after']?.trim() ?? '';
  const reset = headers['x-ratelimit-remaining'] === '0' ? Number(headers['x-ratelimit-reset']) * SECOND : Number.NaN;
  const wait = [
    /^\d+(\.\d+)?$/.test(text) ? Number(text) * SECOND : parseDate(text) - serverNow,
    // Only where it reads as Unix seconds of the coming day: other APIs count this header in other ways.
    reset > serverNow && reset < serverNow + DAY ? reset - serverNow : Number.NaN,
  ].find((each) => !Number.isNaN(each));
  return wait === undefined ? undefined : Math.min(LONGEST, Math.max(0, Math.ceil(wait)));
}
