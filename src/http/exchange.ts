import { formatDuration } from '../model/duration.js';
import { UsageError } from '../model/errors.js';
import { Failure } from '../model/failure.js';
import { abortable, scopeOf } from './abortable.js';
import { readBody } from './body.js';
import { type Attempt, type Call, labelOf } from './call.js';
import type { HttpAnswer } from './client.js';
import type { Context } from './context.js';
import type { Cookies } from './cookies.js';
import type { Credentials } from './credentials.js';
import { environmentProxy } from './environment-proxy.js';
import { networkFault } from './network-fault.js';
import { backoffAfter } from './retry.js';
import { waitAskedFor } from './retry-after.js';
import type { Session } from './session.js';
import type { HeaderMap, Incoming } from './wire.js';

const ROBOTS_BYTES = 1024 * 1024;
const ERROR_BYTES = 256 * 1024;
const LONGEST_TIMER = 2 ** 31 - 1;

export type Exchange = (call: Call, attempt: Attempt, publicOnly: boolean) => Promise<HttpAnswer>;

/** One request and its answer, in its turn and within the time limit. */
export function createExchange(
  context: Context,
  credentials: Credentials,
  cookies: Cookies,
  session: Session,
): Exchange {
  const { source, clock, pacer, log } = context;
  const { http } = source;

  function headersOf(call: Call, withAuth: boolean): HeaderMap {
    const configured = credentials.headersFor(call.url, withAuth);
    const token = withAuth && credentials.isHome(call.url) ? session.headers() : {};
    const { cookie: written, ...headers } =
      call.purpose === 'login' ? { ...configured, ...call.headers } : { ...call.headers, ...configured, ...token };
    const cookie = cookies.header(call.url, written);
    return cookie ? { ...headers, cookie } : headers;
  }

  /** As soon as the status is known, so that no other request slips out while the body is read. */
  async function heed({ status, headers }: Incoming, call: Call, attempt: Attempt, slowDowns: number): Promise<void> {
    const host = context.hostOf(call.url);
    if (status < 400 && !http.throttled.includes(status)) return call.purpose === 'robots' ? undefined : host.recover();
    if (call.answers?.includes(status)) return;
    const throttled = http.throttled.includes(status);
    if (throttled) {
      host.slowDown(http, slowDowns);
      attempt.throttles = host.throttles;
    }
    const asked = throttled || 'retry-after' in headers ? waitAskedFor(headers, clock.now()) : undefined;
    const wait = asked ?? (throttled ? backoffAfter(Math.min(host.throttles, 6), http, context.random) : undefined);
    attempt.held = wait !== undefined;
    if (wait !== undefined) await host.hold(pacer, wait, status);
  }

  function bodyOf(incoming: Incoming, call: Call): Promise<Buffer> {
    const { status } = incoming;
    if (status === 204) return Promise.resolve(Buffer.alloc(0));
    // The status of an error or a redirect holds whatever becomes of its body.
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
    const address = credentials.addressFor(url, withAuth);
    const proxy = attempt.proxy ?? environmentProxy(url, context.env);
    const via = proxy ? ` through the proxy ${proxy.host}` : '';
    const label = labelOf(call);
    const host = context.hostOf(url);
    const wire = await context.wire();
    const turn = await host.takeTurn({ http, pacer, label, unpaced: isRobots, signal });

    const { slowDowns } = host;
    const startedAt = clock.now();
    const limit = scopeOf(signal);
    // Real time, as it is the network that is being timed.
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
    attempt.sent = false;
    attempt.login = session.current();
    const onSent = () => {
      attempt.sent = true;
      if (!isRobots) context.countRequest();
    };
    try {
      const incoming = await wire
        .send({
          url: address,
          headers: { ...wire.defaultHeaders, ...headersOf(call, withAuth) },
          signal: limit.signal,
          timeout,
          onStart() {
            attempt.started = true;
            turn.started();
            if (!isRobots) host.lastSentAt = clock.now();
          },
          method,
          body,
          proxy,
          publicOnly,
          onSent,
        })
        .catch(fault);
      await heed(incoming, call, attempt, slowDowns);
      const bytes = await abortable(bodyOf(incoming, call), limit.signal).catch(fault);
      await cookies.store(url, incoming.setCookies);
      const { status, headers } = incoming;
      log('debug', `${label}${via}: ${status}, ${bytes.length} bytes in ${formatDuration(clock.now() - startedAt)}`);
      return { url: url.href, status, headers, body: bytes };
    } finally {
      clearTimeout(timer);
      limit.end();
      await turn.release();
    }
  };
}

/** A narrower window cannot help where the server never saw the request. */
function timedOut(timeout: number, peer: string, { sent }: Attempt): Failure {
  const limit = `http.timeout is ${formatDuration(timeout)}`;
  return sent
    ? new Failure('timeout', `timed out: no whole answer came, and ${limit}`, { retryable: true })
    : new Failure('failed', `timed out: no connection to ${peer} was made, and ${limit}`, { retryable: true });
}
