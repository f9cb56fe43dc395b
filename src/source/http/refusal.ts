import type { SourceConfig } from '../../config/dataset.js';
import type { Failure } from '../../core/failure.js';
import { excerptOf } from './body-text.js';
import { challengeIn } from './challenge.js';
import type { HttpAnswer } from './client.js';
import { HttpFailure } from './http-failure.js';
import { isSecondaryLimit } from './rate-limit.js';

const BLOCKS = [401, 403, 405, 407, 451];
const TRANSIENT = [408, 421, 425, 429];
const PERMANENT = [501, 505];

export interface RefusalContext {
  readonly source: SourceConfig;
  /** Statuses besides 2xx that the caller takes. */
  readonly answers: readonly number[];
  /** The origin that answered is one that gets the source's credentials. */
  readonly atOwnOrigin: boolean;
  /** The source has answered this client well before. */
  readonly workedBefore: boolean;
  redact(text: string): string;
}

/** The failure that an error status or a challenge page stands for. Undefined for an answer that can be read. */
export function refusalIn(answer: HttpAnswer, context: RefusalContext): Failure | undefined {
  const { source, answers, redact } = context;
  const { http, records } = source;
  const { status } = answer;
  const expected = (status >= 200 && status < 300) || answers.includes(status);
  const throttled = !expected && (http.throttled.includes(status) || isSecondaryLimit(answer));
  const challenge = throttled ? undefined : challengeIn(answer, typeof records === 'string' ? records : undefined);
  if (expected && !challenge) return undefined;
  const says = challenge ?? excerptOf(answer, redact);
  // An error's body may hold the very values that `redact` is to keep out of messages.
  const wording = { event: `HTTP ${status}`, detail: source.redact ? challenge : says };
  const advised = (advice: string) => ({ ...wording, advice });
  if (throttled)
    return new HttpFailure('failed', advised('The source limits the pace: raise http.delay'), {
      status,
      retryable: true,
    });
  if (BLOCKS.includes(status) || (challenge && (expected || status === 429 || status === 503))) {
    return new HttpFailure('blocked', advised(adviceOn(answer, says, challenge, context)), { status });
  }
  const retryable = TRANSIENT.includes(status) || (status >= 500 && !PERMANENT.includes(status));
  return new HttpFailure('failed', wording, { status, retryable });
}

/** The layer that most likely refused, and what to try next. */
function adviceOn(
  { status, headers }: HttpAnswer,
  says: string,
  challenge: string | undefined,
  { source: { http }, atOwnOrigin, workedBefore }: RefusalContext,
): string {
  const address = `Likely refused by address: try ${http.proxies?.length ? 'other ' : ''}http.proxies or another network`;
  if (status === 407) return 'The proxy wants a login: give it as http://user:password@host:port';
  if (status === 451) return "Refused by address, for legal reasons: check the site's terms for your country";
  if (status === 401 && !challenge) {
    if (!atOwnOrigin)
      return "Refused for lack of credentials, which go only to the source's own origin: check url_template or options";
    return http.auth
      ? 'The credentials were refused: check http.auth'
      : 'Likely refused by headers, for lack of a login: set http.auth, or http.warm_up for cookies';
  }
  const impersonate = "if the site's terms allow it, try http.impersonate: chrome";
  const hasBotFilter =
    /cloudflare|akamai/i.test(headers.server ?? '') || 'cf-ray' in headers || /cloudflare/i.test(says);
  if (workedBefore || 'retry-after' in headers || /rate.?limit|too many|quota/i.test(says)) {
    const orThrottled = status >= 400 && !challenge ? `, or add ${status} to http.throttled` : '';
    return `Likely refused by pace: wait, then raise http.delay${orThrottled}${hasBotFilter && !http.impersonate ? `; or, ${impersonate}` : ''}`;
  }
  if (http.impersonate) return address;
  if (status === 405 && !challenge) {
    return hasBotFilter
      ? `Likely refused by TLS fingerprint: ${impersonate}. Else check \`method\``
      : 'Likely refused by method or headers: check `method` and http.headers';
  }
  const hasUserAgent = Object.keys(http.headers).some((name) => /^user-agent$/i.test(name));
  if (hasBotFilter || hasUserAgent || /challenge/.test(challenge ?? '')) {
    return `Likely refused by TLS fingerprint: ${impersonate}`;
  }
  return `Likely refused by headers: ${http.auth ? 'check http.auth, or ' : ''}set User-Agent and Referer in http.headers, or http.warm_up for cookies; then try http.impersonate`;
}
