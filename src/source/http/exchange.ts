import { formatDuration } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { applyRequest } from '../code/sign.js';
import { abortable, scopeOf } from './abortable.js';
import { readBody, readOrSpool } from './body.js';
import { type CallAttempt, type HttpCall, labelOf } from './call.js';
import type { HttpAnswer } from './client.js';
import type { ClientContext } from './context.js';
import type { Cookies } from './cookies.js';
import type { Credentials } from './credentials.js';
import { environmentProxy } from './environment-proxy.js';
import { HttpFailure } from './http-failure.js';
import { networkFault } from './network-fault.js';
import { isSecondaryLimit, policyDelay, secondaryLimitWait, waitForQuota } from './rate-limit.js';
import { backoffAfter } from './retry.js';
import { retryAfter, waitAskedFor } from './retry-after.js';
import type { Session } from './session.js';
import type { HeaderMap, Incoming } from './wire.js';

const ROBOTS_BYTES = 1024 * 1024;
const ERROR_BYTES = 256 * 1024;
const LONGEST_TIMER = 2 ** 31 - 1;

export type Exchange = (call: HttpCall, attempt: CallAttempt, publicOnly: boolean) => Promise<HttpAnswer>;

/** Sends one request when the host's pace allows it, and reads its answer within `http.timeout`. */
export function createExchange(
  context: ClientContext,
  credentials: Credentials,
  cookies: Cookies,
  session: Session,
): Exchange {
  const { source, clock, pacer, log } = context;
  const { http } = source;

  function headersOf(call: HttpCall, withAuth: boolean): HeaderMap {
    const configured = credentials.headersFor(call.url, withAuth);
    const token = withAuth && credentials.isOwnOrigin(call.url) ? session.headers() : {};
    const { cookie: written, ...headers } =
      call.purpose === 'login' || call.isFromCode
        ? { ...configured, ...token, ...call.headers }
        : { ...call.headers, ...configured, ...token };
    const cookie = cookies.header(call.url, written);
    return cookie ? { ...headers, cookie } : headers;
  }

  /** Sets the host's pace from an answer's headers. It runs before the body is read, so that no other request slips out. */
  async function adjustPace(
    { status, headers }: Incoming,
    call: HttpCall,
    attempt: CallAttempt,
    slowDowns: number,
  ): Promise<void> {
    const host = context.hostOf(call.url);
    const now = clock.now();
    if ('ratelimit-policy' in headers) host.policyDelay = policyDelay(headers);
    const throttled = http.throttled.includes(status);
    if ((status < 400 && !throttled) || call.answers?.includes(status)) {
      if (call.purpose === 'robots') return;
      if (status < 400) host.recover();
      const wait = waitForQuota(headers, now);
      if (wait) await host.hold(pacer, wait);
      return;
    }
    if (throttled) {
      host.slowDown(http, slowDowns);
      attempt.throttles = host.throttles;
    }
    const wait = throttled
      ? (waitAskedFor(headers, now) ?? backoffAfter(Math.min(host.throttles, 6), http, context.random))
      : (retryAfter(headers, now) ?? waitForQuota(headers, now));
    attempt.held = wait !== undefined;
    if (wait !== undefined) await host.holdAfterError(pacer, wait, status);
  }

  /** Only the body tells a secondary limit from other refusals. */
  async function holdForSecondaryLimit(
    answer: HttpAnswer,
    call: HttpCall,
    attempt: CallAttempt,
    slowDowns: number,
  ): Promise<void> {
    if (!isSecondaryLimit(answer) || waitAskedFor(answer.headers, clock.now()) !== undefined) return;
    const host = context.hostOf(call.url);
    host.slowDown(http, slowDowns);
    attempt.held = true;
    await host.hold(pacer, secondaryLimitWait(host.throttles));
  }

  function bodyOf(incoming: Incoming, call: HttpCall): Promise<Buffer> {
    const { status } = incoming;
    if (status === 204) return Promise.resolve(Buffer.alloc(0));
    // An error or a redirect counts by its status, even when its body cannot be read.
    if (status >= 300 && (call.purpose === 'robots' || !call.answers?.includes(status))) {
      return readBody(incoming, ERROR_BYTES, true).catch(() => Buffer.alloc(0));
    }
    return call.purpose === 'robots'
      ? readBody(incoming, ROBOTS_BYTES, true)
      : readBody(incoming, http.max_body, false);
  }

  return async (call, attempt, publicOnly) => {
    const { url, method, body, purpose, signal } = call;
    const isRobots = purpose === 'robots';
    const withAuth = !isRobots && purpose !== 'login';
    const isOwn = credentials.isOwnOrigin(url);
    const isAsWritten = call.isFromCode && !call.foundAt;
    const address = isAsWritten && !isOwn ? url : credentials.addressFor(url, withAuth);
    const sign = withAuth && (isOwn || isAsWritten) ? source.request : undefined;
    const proxy = attempt.proxy ?? environmentProxy(url, context.env);
    const via = proxy ? ` through the proxy ${proxy.host}` : '';
    const label = labelOf(call);
    const host = context.hostOf(url);
    const wire = await context.wire();
    context.checkBudget();
    const turn = await host.takeTurn({ http, pacer, label, unpaced: isRobots, signal });
    try {
      if (!isRobots) await context.admit(url, signal);
    } catch (error) {
      await turn.release();
      throw error;
    }

    const { slowDowns } = host;
    const startedAt = clock.now();
    const limit = scopeOf(signal);
    // A real timer and not `clock`, as a test's clock does not move while the network is busy.
    const timeout = Math.min(http.timeout, LONGEST_TIMER);
    const timer = setTimeout(limit.end, timeout);
    const fault = (error: unknown): never => {
      signal.throwIfAborted();
      if (error instanceof Failure || error instanceof UsageError) throw error;
      const peer = proxy && !attempt.sent ? `${url.host}${via}` : url.host;
      const failure = limit.signal.aborted
        ? timedOut(http.timeout, peer, attempt)
        : networkFault(error, peer, context.redact);
      log('debug', `${label}: ${failure.message}`);
      throw failure;
    };
    let isReadToEnd = false;
    attempt.login = session.current();
    const onSent = () => {
      attempt.sent = true;
      if (!isRobots) context.countRequest();
    };
    try {
      const plain = { method, url: address, headers: { ...wire.defaultHeaders, ...headersOf(call, withAuth) }, body };
      // This comes after the wait for the host, so that a signed time is fresh.
      const message = sign ? await abortable(applyRequest(source, sign, plain, context.redact), signal) : plain;
      attempt.sent = false;
      const incoming = await wire
        .send({
          timeout,
          ...message,
          signal: limit.signal,
          onStart() {
            attempt.started = true;
            turn.started();
            if (!isRobots) host.lastSentAt = clock.now();
          },
          proxy,
          publicOnly,
          onSent,
        })
        .catch(fault);
      await adjustPace(incoming, call, attempt, slowDowns);
      const { status, headers } = incoming;
      // impit has a time limit of its own, which cannot be extended.
      const extend = () => void (http.impersonate || timer.refresh());
      const reading =
        call.overflow && status < 300 && status !== 204
          ? readOrSpool(incoming, url.href, call.overflow, extend)
          : bodyOf(incoming, call).then((body) => ({ body }));
      const content: Pick<HttpAnswer, 'body' | 'file'> = await abortable(reading, limit.signal).catch(fault);
      isReadToEnd = status === 200 && !isRobots;
      cookies.store(url, incoming.setCookies);
      const size = content.file?.size ?? content.body.length;
      log('debug', `${label}${via}: ${status}, ${size} bytes in ${formatDuration(clock.now() - startedAt)}`);
      const answer = { url: url.href, status, headers, ...content };
      await holdForSecondaryLimit(answer, call, attempt, slowDowns);
      return answer;
    } finally {
      clearTimeout(timer);
      if (isReadToEnd) limit.release();
      else limit.end();
      await turn.release();
    }
  };
}

/** The kind `timeout` makes the planner narrow the window, which helps only if the server saw the request. */
function timedOut(timeout: number, peer: string, { sent }: CallAttempt): Failure {
  const limit = `http.timeout is ${formatDuration(timeout)}`;
  const what = sent ? 'no whole answer came' : `no connection to ${peer} was made`;
  const wording = { event: 'timed out', detail: `${what}, and ${limit}` };
  return new HttpFailure(sent ? 'timeout' : 'failed', wording, { retryable: true });
}
