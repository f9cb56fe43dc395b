import { SECOND } from '../../core/duration.js';
import { inBounds, numberIn, parseDate, serverTime } from './header-values.js';
import { waitForLimit } from './rate-limit.js';
import type { HeaderMap } from './wire.js';

/** `Retry-After`, in milliseconds. */
export function retryAfter(headers: HeaderMap, now: number): number | undefined {
  const text = headers['retry-after']?.trim();
  const waits = [numberIn(text) * SECOND, parseDate(text) - serverTime(headers, now)];
  return inBounds(waits.find((wait) => !Number.isNaN(wait)));
}

/** The wait that a throttled answer asks for. `Retry-After` wins over the rate limit headers. */
export const waitAskedFor = (headers: HeaderMap, now: number): number | undefined =>
  retryAfter(headers, now) ?? waitForLimit(headers, now);
