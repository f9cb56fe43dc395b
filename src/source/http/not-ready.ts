import { formatDuration, MINUTE, SECOND } from '../../core/duration.js';
import type { Failure } from '../../core/failure.js';
import { type HttpCall, labelOf } from './call.js';
import type { HttpAnswer } from './client.js';
import type { ClientContext } from './context.js';
import { HttpFailure } from './http-failure.js';
import { backoffAfter } from './retry.js';
import { retryAfter } from './retry-after.js';

const SHORTEST_WAIT = 100;
const LONGEST_BACKOFF = 15 * SECOND;
const LONGEST_RETRY_AFTER = 15 * MINUTE;

/** A 202 says that the answer is still being made. A rendered page's own requests are left to its scripts. */
export const isNotReady = ({ status }: HttpAnswer, { purpose, answers }: HttpCall): boolean =>
  status === 202 && purpose === 'records' && !answers?.includes(status);

export const notReady = (detail: string): Failure =>
  new HttpFailure('failed', { event: 'HTTP 202', detail: `the answer is not ready${detail}` }, { status: 202 });

/** For one call. The function that it gives waits after each 202, and throws once `http.timeout` has passed since the first. */
export function createPollWait({ source: { http }, clock, random, log }: ClientContext) {
  let firstAt: number | undefined;
  let polls = 0;
  return async ({ headers }: HttpAnswer, next: HttpCall): Promise<void> => {
    firstAt ??= clock.now();
    const left = firstAt + http.timeout - clock.now();
    if (left <= 0) throw notReady(` after ${formatDuration(clock.now() - firstAt)}. Raise http.timeout to wait longer`);
    const asked = retryAfter(headers, clock.now());
    const wait = Math.max(SHORTEST_WAIT, asked ?? Math.min(backoffAfter(++polls, http, random), LONGEST_BACKOFF, left));
    if (wait > Math.max(LONGEST_RETRY_AFTER, left)) throw notReady(`. Come back in ${formatDuration(wait)}`);
    log('debug', `the answer is not ready: waiting ${formatDuration(wait)} before ${labelOf(next)}`);
    await clock.sleep(wait, next.signal);
  };
}
