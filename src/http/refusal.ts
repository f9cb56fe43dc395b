import type { Source } from '../config/dataset.js';
import { Failure } from '../model/failure.js';
import { challengeIn } from './challenge.js';
import type { HttpAnswer } from './client.js';
import { excerptOf } from './excerpt.js';

const BLOCKS = [401, 403, 405, 407, 451];
const PASSING = [408, 421, 425, 429];
const LASTING = [501, 505];

export interface Circumstances {
  readonly source: Source;
  /** Statuses besides 2xx that the caller takes. */
  readonly answers: readonly number[];
  /** The origin that answered is one that gets the source's credentials. */
  readonly atHome: boolean;
  /** The source has answered this client well before. */
  readonly workedBefore: boolean;
  redact(text: string): string;
}

/** Why this is no answer, if it is none. */
export function refusalIn(answer: HttpAnswer, circumstances: Circumstances): Failure | undefined {
  const { source, answers, redact } = circumstances;
  const { http, records } = source;
  const { status } = answer;
  const expected = (status >= 200 && status < 300) || answers.includes(status);
  const throttled = !expected && http.throttled.includes(status);
  const challenge = throttled ? undefined : challengeIn(answer, typeof records === 'string' ? records : undefined);
  if (expected && !challenge) return undefined;
  const says = challenge ?? excerptOf(answer, redact);
  const message = says ? `HTTP ${status}: ${says}` : `HTTP ${status}`;
  const advised = (advice: string) => `${message.replace(/\.$/, '')}. ${advice}`;
  if (throttled)
    return new Failure('failed', advised('The source limits the pace: raise http.delay'), { status, retryable: true });
  if (BLOCKS.includes(status) || (challenge && (expected || status === 429 || status === 503))) {
    return new Failure('blocked', advised(adviceOn(answer, says, challenge, circumstances)), { status });
  }
  const retryable = PASSING.includes(status) || (status >= 500 && !LASTING.includes(status));
  return new Failure('failed', message, { status, retryable });
}

/** The layer that most likely refused, and what to try next. */
function adviceOn(
  { status, headers }: HttpAnswer,
  says: string,
  challenge: string | undefined,
  { source: { http }, atHome, workedBefore }: Circumstances,
): string {
  const address = `Likely refused by address: try ${http.proxies?.length ? 'other ' : ''}http.proxies or another network`;
  if (status === 407) return 'The proxy wants a login: give it as http://user:password@host:port';
  if (status === 451) return "Refused by address, for legal reasons: check the site's terms for your country";
  if (status === 401 && !challenge) {
    if (!atHome) return "Refused for lack of credentials, which go only to the source's own origin: check url_template";
    return http.auth
      ? 'The credentials were refused: check http.auth'
      : 'Likely refused by headers, for lack of a login: set http.auth, or http.warm_up for cookies';
  }
  if (workedBefore || 'retry-after' in headers || /rate.?limit|too many|quota/i.test(says)) {
    const orThrottled = status >= 400 && !challenge ? `, or add ${status} to http.throttled` : '';
    return `Likely refused by pace: wait, then raise http.delay${orThrottled}`;
  }
  if (http.impersonate) return address;
  if (status === 405 && !challenge) return 'Likely refused by method or headers: check `method` and http.headers';
  const guarded = /challenge/.test(challenge ?? '') || /cloudflare|akamai/i.test(headers.server ?? '');
  if (guarded || Object.keys(http.headers).some((name) => /^user-agent$/i.test(name))) {
    return "Likely refused by TLS fingerprint: if the site's terms allow it, try http.impersonate: chrome";
  }
  return `Likely refused by headers: ${http.auth ? 'check http.auth, or ' : ''}set User-Agent and Referer in http.headers, or http.warm_up for cookies; then try http.impersonate`;
}
