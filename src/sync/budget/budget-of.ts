import { BudgetSpent } from '../../core/budget-spent.js';
import type { Clock } from '../../core/clock.js';
import { parseDuration } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { Budget } from '../../source/http/budget.js';
import type { RunSelection } from '../options.js';

/** The budget of one command. Its time runs from now. */
export function budgetOf(
  { maxRequests, maxTime }: Pick<RunSelection, 'maxRequests' | 'maxTime'>,
  clock: Clock,
): Budget {
  if (maxRequests !== undefined && !(Number.isSafeInteger(maxRequests) && maxRequests > 0))
    throw new UsageError('--max-requests must be a whole number above 0, as in --max-requests 500.');
  const time = maxTime === undefined ? Infinity : parseDuration(String(maxTime));
  if (!time)
    throw new UsageError(`--max-time is "${maxTime}". Give a length of time with its unit, as in 90s, 50m or 2h.`);
  return new Budget(clock, maxRequests, clock.now() + time);
}

const LONGEST_TIMER = 2 ** 31 - 1;

/** Aborts with a `BudgetSpent` when the time is up, which breaks off requests and waits. `until` clears the timer. */
export function timeUpSignal({ deadline }: Budget, clock: Clock, until: AbortSignal): AbortSignal {
  const timeUp = new AbortController();
  const wait = deadline - clock.now();
  if (wait > LONGEST_TIMER) return timeUp.signal;
  const timer = setTimeout(() => timeUp.abort(new BudgetSpent({ limit: 'max_time' })), Math.max(0, wait)).unref();
  until.addEventListener('abort', () => clearTimeout(timer));
  return timeUp.signal;
}
