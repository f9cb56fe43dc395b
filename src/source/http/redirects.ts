import { Failure } from '../../core/failure.js';
import { abortable } from './abortable.js';
import type { HttpCall, Send } from './call.js';
import type { ClientContext } from './context.js';
import type { Credentials } from './credentials.js';
import type { Exchange } from './exchange.js';
import { createPollWait, isNotReady, notReady } from './not-ready.js';
import { refusalIn } from './refusal.js';
import type { Robots } from './robots.js';

export const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 10;

/** Follows redirects and 202s, checks each hop against robots.txt and the rules for links, and throws for an error status. */
export function followRedirects(
  context: ClientContext,
  credentials: Credentials,
  robots: Robots,
  exchange: Exchange,
): Send {
  const { source, guardLink, redact } = context;
  const answeredWell = new Set<string>();
  return async (first, attempt) => {
    let call = first;
    const waitToPoll = createPollWait(context);
    for (let hops = 0; ; hops++) {
      const { url, foundAt, purpose, signal, answers = [] } = call;
      const publicOnly = foundAt ? await abortable(guardLink(url, foundAt), signal) : false;
      if (call.body && foundAt && foundAt.origin !== url.origin) credentials.checkBody(url, call.body);
      if (purpose !== 'robots' && purpose !== 'login') await abortable(robots.check(call, !first.foundAt), signal);
      const answer = await exchange(call, attempt, publicOnly);
      const { status, headers } = answer;

      // robots.txt that redirects without end counts as missing, so its last redirect is an answer.
      const follows = purpose === 'robots' ? hops < MOST_REDIRECTS : !answers.includes(status);
      if (follows && REDIRECTS.includes(status) && headers.location) {
        if (hops === MOST_REDIRECTS) {
          throw new Failure(
            'failed',
            `more than ${MOST_REDIRECTS} redirects, likely a loop. If the site wants cookies, set http.warm_up`,
          );
        }
        call = redirected(call, status, headers.location);
        continue;
      }
      const isOwn = purpose === 'robots' || purpose === 'warm_up' || purpose === 'login';
      if (isOwn && (status < 300 || answers.includes(status))) return answer;
      const atOwnOrigin = credentials.isOwnOrigin(url);
      const workedBefore = answeredWell.has(url.origin);
      const refusal = refusalIn(answer, { source, answers, atOwnOrigin, workedBefore, redact });
      if (refusal) throw refusal;
      answeredWell.add(url.origin);
      if (!isNotReady(answer, call)) return answer;
      call = pollOf(call, headers.location);
      await waitToPoll(answer, call);
      hops = -1;
    }
  };
}

/** The request that follows a 202: a GET of its `Location`, or else the same request. */
function pollOf(call: HttpCall, location: string | undefined): HttpCall {
  const elsewhere = location ? redirected(call, 202, location) : call;
  if (elsewhere.url.href !== call.url.href) return { ...elsewhere, sendOnce: false };
  if (call.sendOnce) throw notReady(', and asking again might skip a page');
  return call;
}

function redirected(call: HttpCall, status: number, location: string): HttpCall {
  // Header bytes arrive as Latin-1, and servers put raw UTF-8 in them.
  const target = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const url = URL.parse(target, call.url.href);
  if (!url) throw new Failure('failed', `HTTP ${status}: a redirect to something that is not a URL`, { status });
  const keepsBody = status === 307 || status === 308;
  const leaves = url.origin !== call.url.origin;
  if (leaves && call.purpose === 'login') {
    throw new Failure('failed', `it redirects to ${url.origin}, and credentials do not follow. Correct token_url`);
  }
  const headers = Object.entries(call.headers ?? {}).filter(([name]) =>
    name === 'content-type' ? keepsBody : !leaves || /^(accept|user-agent)/.test(name),
  );
  const next = { ...call, url, foundAt: call.url, headers: Object.fromEntries(headers) };
  return keepsBody ? next : { ...next, method: 'GET', body: undefined };
}
