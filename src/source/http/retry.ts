import type { HttpOptions } from '../../config/schema.js';
import { formatDuration, MINUTE, SECOND } from '../../core/duration.js';
import { Failure } from '../../core/failure.js';
import { type CallAttempt, type Fetch, type HttpCall, labelOf, type Send } from './call.js';
import type { ClientContext } from './context.js';
import { HttpFailure } from './http-failure.js';
import { exhausted, type PooledProxy, type ProxyPool } from './proxy-pool.js';

const LONGEST_BACKOFF = 5 * MINUTE;
const SHORTEST_LOGGED_WAIT = 2 * SECOND;
/** A throttled request uses up no retry until its host has throttled this often without a good answer in between. */
const FREE_THROTTLES_OF_A_HOST = 5;
/** The same limit for one request. */
const FREE_THROTTLES_OF_A_REQUEST = 10;

/** The wait after the nth failed try: `backoff`, doubled each time, plus up to a quarter. */
export function backoffAfter(tries: number, { backoff }: HttpOptions, random: () => number): number {
  const doubled = Math.min(backoff * 2 ** Math.max(0, tries - 1), Math.max(backoff, LONGEST_BACKOFF));
  return Math.round(doubled * (1 + random() / 4));
}

/** Tries again where that can help: at once through another proxy, else after a wait. */
export function withRetries(context: ClientContext, pool: ProxyPool | undefined, send: Send): Fetch {
  const { source, clock, log, random } = context;
  const { http } = source;

  return async (call, read) => {
    const suspects = new Map<PooledProxy, Failure>();
    let member = pool?.next(suspects);
    let retries = 0;
    let freeThrottles = 0;
    for (let tries = 1; ; tries++) {
      const attempt: CallAttempt = { proxy: member?.url };
      let failure: Failure;
      try {
        const answer = await send(call, attempt);
        const result = await read(answer);
        if (member) pool?.worked(member, suspects);
        return result;
      } catch (error) {
        call.signal.throwIfAborted();
        if (!(error instanceof Failure) || error.details.halts) throw error;
        failure = error;
      }

      if (member && failure.kind === 'timeout') pool?.suspect(member, failure);
      if (call.sendOnce && attempt.started) {
        if (member && failure.kind === 'blocked' && mayBeTheProxy(failure, attempt)) pool?.suspect(member, failure);
        throw new Failure(failure.kind, failure.message, {
          ...failure.details,
          retryable: failure.kind !== 'too_large',
        });
      }
      const proxyAtFault = member !== undefined && mayBeTheProxy(failure, attempt);
      if (member && proxyAtFault) {
        suspects.set(member, failure);
        member = pool?.next(suspects);
        if (member) continue;
        if (failure.kind === 'blocked' && !call.foundAt) pool?.strike(suspects);
        suspects.clear();
      }

      const isFree =
        (attempt.throttles ?? Infinity) <= FREE_THROTTLES_OF_A_HOST && freeThrottles++ < FREE_THROTTLES_OF_A_REQUEST;
      if (!isRetryable(failure, call) || (!isFree && retries++ >= http.retries)) {
        const last = afterTries(failure, tries);
        throw proxyAtFault && !attempt.sent && !call.foundAt ? exhausted(last) : last;
      }
      const wait = attempt.held ? 0 : backoffAfter(retries, http, random);
      const pause = attempt.held ? 'will try' : `waiting ${formatDuration(wait)} before trying`;
      const level = wait >= SHORTEST_LOGGED_WAIT || attempt.throttles === 1 ? 'info' : 'debug';
      log(level, `${pause} ${labelOf(call)} again: ${failure.message}`);
      if (wait > 0) await clock.sleep(wait, call.signal);
      member = pool?.next(suspects) ?? member;
    }
  };
}

const isRetryable = ({ kind, details }: Failure, { retryTimeouts = true }: HttpCall) =>
  details.retryable && (kind !== 'timeout' || retryTimeouts);

/** A refusal by robots.txt or of a link comes before any request, and leaves `sent` unset. */
function mayBeTheProxy({ kind, details: { status } }: Failure, { sent }: CallAttempt): boolean {
  return sent === false || (kind === 'blocked' && status !== undefined && status !== 401);
}

function afterTries(failure: Failure, tries: number): Failure {
  if (tries === 1) return failure;
  const { kind, message, details } = failure;
  if (!(failure instanceof HttpFailure)) return new Failure(kind, `after ${tries} tries: ${message}`, details);
  const { wording } = failure;
  return new HttpFailure(kind, { ...wording, event: `${wording.event} after ${tries} tries` }, details);
}
