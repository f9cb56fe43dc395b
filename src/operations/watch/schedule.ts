import { DAY, parseDuration, SECOND } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';

/** A timer cannot wait for 25 days. */
const LONGEST_DAYS = 21;
/** The shortest pause between cycles. It lets other commands open the embedded database when cycles overrun. */
const LEAST_PAUSE = 5 * SECOND;

/** The milliseconds from the start of one cycle to the start of the next. */
export function intervalOf(every = '5m'): number {
  const interval = parseDuration(every);
  if (interval && interval <= LONGEST_DAYS * DAY) return interval;
  throw new UsageError(`--every ${every}: write a duration above 0 and up to ${LONGEST_DAYS}d, such as 30s, 5m or 1h.`);
}

/** How long to wait after a cycle that took `elapsed` milliseconds. */
export const pauseAfter = (elapsed: number, interval: number): number =>
  Math.max(interval - elapsed, Math.min(interval, LEAST_PAUSE));
