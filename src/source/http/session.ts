import pLimit from 'p-limit';
import { Failure } from '../../core/failure.js';
import { abortable } from './abortable.js';
import { CLIENT_ERRORS, type Fetch, type Send } from './call.js';
import type { ClientContext } from './context.js';
import { requestToken, type Token } from './oauth.js';
import type { HeaderMap } from './wire.js';

/** For one request. A second renewal is made only while the renewed logins work for other requests. */
const MOST_RENEWALS = 4;

/** What a source has to obtain before it is asked: an OAuth token, the cookies of its warm-up page, or both. */
export interface Session {
  /** The number of the login that a request sent now goes with. */
  current(): number;
  headers(): HeaderMap;
  /** Logs in before the first call, and again after a refusal, once for all calls under way. */
  around(send: Send, isOwnOrigin: (url: URL) => boolean): Send;
}

export function createSession(context: ClientContext, fetch: Fetch): Session {
  const { source, clock, signal, log } = context;
  const { auth, warm_up, concurrency, throttled } = source.http;
  const oauth =
    auth?.type === 'oauth2' && (auth.client_id || auth.client_secret || auth.refresh_token) ? auth : undefined;
  let token: Token | undefined;
  let login = 0;
  let lastGoodLogin = 0;
  let loggingIn: Promise<void> | undefined;

  async function warmUp(url: URL): Promise<void> {
    // A page that refuses often sets its cookies all the same. The request that follows shows whether they do.
    const answers = CLIENT_ERRORS.filter((status) => status !== 407 && !throttled.includes(status));
    try {
      const status = await fetch(
        { purpose: 'warm_up', url, method: 'GET', answers, signal },
        (answer) => answer.status,
      );
      if (status >= 400) log('info', `the warm-up page ${url.origin}${url.pathname} answered HTTP ${status}`);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const kind = error.kind === 'blocked' ? 'blocked' : 'failed';
      throw new Failure(kind, `the http.warm_up page failed: ${error.message}`, { halts: true });
    }
  }

  async function logIn(): Promise<void> {
    if (oauth) {
      token = await requestToken(oauth, context, fetch);
      context.learnSecret(token.value);
      context.secrets.learnCredential(token.value);
    }
    if (warm_up) await warmUp(new URL(warm_up));
    login++;
    loggingIn = undefined;
  }

  /** Logs in again, unless another call has. A failed login is kept, so that all later calls fail without a request. */
  function renew(stale: number): Promise<void> {
    if (stale === login) loggingIn ??= logIn();
    return loggingIn ?? Promise.resolve();
  }

  return {
    current: () => login,
    headers: (): HeaderMap => (token ? { authorization: `Bearer ${token.value}` } : {}),
    around(send, isOwnOrigin) {
      if (!oauth && !warm_up) return send;
      // Limits the requests that carry a login, so that an expired one costs only a few refusals.
      const slots = pLimit(concurrency);
      return (call, attempt) => {
        if (call.purpose !== 'records' && call.purpose !== 'page_part') return send(call, attempt);
        if (call.foundAt && !isOwnOrigin(call.url)) return send(call, attempt);
        return slots(async () => {
          let stale = token && clock.now() >= token.renewAt ? login : 0;
          for (let renewals = 0; ; renewals++) {
            await abortable(renew(stale), call.signal);
            try {
              const answer = await send(call, attempt);
              lastGoodLogin = Math.max(lastGoodLogin, attempt.login ?? 0);
              return answer;
            } catch (error) {
              stale = attempt.login ?? login;
              const mayHelp = renewals === 0 || (renewals < MOST_RENEWALS && (lastGoodLogin >= stale || login > stale));
              if (!isRefusal(error) || !mayHelp) throw error;
              if (call.sendOnce) {
                // The new login is for the caller, who starts again from the first page.
                await abortable(renew(stale), call.signal);
                throw error;
              }
            }
          }
        });
      };
    },
  };
}

const isRefusal = (error: unknown) =>
  error instanceof Failure && error.kind === 'blocked' && ![undefined, 407, 451].includes(error.details.status);
