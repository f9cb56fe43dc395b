import pLimit, { type LimitFunction } from 'p-limit';
import type { HttpOptions } from '../../config/schema.js';
import { SECOND } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import type { Fetch } from './call.js';
import type { HttpAnswer } from './client.js';
import type { ClientContext } from './context.js';
import { basic } from './credentials.js';
import { HttpFailure, wordFailure } from './http-failure.js';

type OAuth = Extract<HttpOptions['auth'], { type: 'oauth2' }>;

export interface Token {
  readonly value: string;
  readonly renewAt: number;
  /** The refresh token for the next login, if the server gave one. */
  readonly refresh?: string | undefined;
}

/** A token is renewed when this share of its life has passed. */
const USEFUL_LIFE = 0.9;

const formEncode = (text: string) => new URLSearchParams({ v: text }).toString().slice('v='.length);

/**
 * The newest refresh token for each configured one. A server that rotates them accepts each only once, so all sources
 * and runs of a process take turns with it. It is never stored.
 */
const refreshTokens = new Map<string, { newest: string; readonly inTurn: LimitFunction }>();

/** Logs in by a grant of RFC 6749: with a refresh token if the config has one, and else with client credentials. */
export function requestToken(auth: OAuth, context: ClientContext, fetch: Fetch): Promise<Token> {
  const configured = auth.refresh_token?.trim();
  if (!configured) return grant(auth, { grant_type: 'client_credentials' }, context, fetch);
  const id = `${auth.token_url} ${configured}`;
  const held = refreshTokens.get(id) ?? { newest: configured, inTurn: pLimit(1) };
  refreshTokens.set(id, held);
  return held.inTurn(async () => {
    context.learnSecret(held.newest);
    const token = await grant(auth, { grant_type: 'refresh_token', refresh_token: held.newest }, context, fetch);
    if (!token.refresh || token.refresh === held.newest) return token;
    if (held.newest === configured) {
      const news = 'the server has replaced the refresh token. The new one is kept only until this process ends';
      context.log('info', `${context.source.name}: ${news}`);
    }
    held.newest = token.refresh;
    context.learnSecret(token.refresh);
    context.secrets.learnCredential(token.refresh);
    return token;
  });
}

async function grant(auth: OAuth, proof: Record<string, string>, context: ClientContext, fetch: Fetch): Promise<Token> {
  const { source, clock, signal, learnSecret } = context;
  const url = URL.parse(auth.token_url);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError(`Source "${source.name}", http.auth.token_url is not an http:// or https:// URL. Correct it.`);
  }
  const { client_id, client_secret, scope } = auth;
  const ask = (login: Record<string, string>, fields: Record<string, string>) => {
    const form = new URLSearchParams({ ...proof, ...(scope && { scope }), ...fields });
    const headers = { accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded', ...login };
    const body = Buffer.from(form.toString());
    return fetch({ purpose: 'login', url, method: 'POST', headers, body, signal }, (answer) =>
      tokenIn(answer, clock.now()),
    );
  };
  const wasRefused = (error: unknown) =>
    error instanceof Failure && [400, 401, 403].includes(error.details.status ?? 0);
  try {
    // A client without a secret, such as a desktop app, only names itself.
    if (proof.refresh_token && !client_secret) return await ask({}, { client_id });
    // RFC 6749 (2.3.1) form-encodes both parts. Some servers take them only in the body, and some only unencoded.
    const [encoded, unencoded] = [
      basic(formEncode(client_id), formEncode(client_secret)),
      basic(client_id, client_secret),
    ];
    learnSecret(encoded.replace('Basic ', ''));
    const ifRefused = (next: () => Promise<Token>) => (error: unknown) =>
      wasRefused(error) ? next() : Promise.reject(error);
    const token = ask({ authorization: encoded }, {}).catch(ifRefused(() => ask({}, { client_id, client_secret })));
    return await (encoded === unencoded ? token : token.catch(ifRefused(() => ask({ authorization: unencoded }, {}))));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // The advice for a blocked request is about the source, and would mislead here.
    const isAdvised = error instanceof HttpFailure && error.kind === 'blocked';
    const cause = isAdvised ? wordFailure({ ...error.wording, advice: undefined }) : error.message;
    const orSpent =
      proof.refresh_token && wasRefused(error) ? ': the refresh token may have expired or been used up' : '';
    const message = `the OAuth login at ${url.host} failed: ${cause}. Check http.auth${orSpent}`;
    throw new Failure(wasRefused(error) ? 'blocked' : 'failed', message, { halts: true });
  }
}

function tokenIn({ body }: HttpAnswer, now: number): Token {
  let fields: { access_token?: unknown; expires_in?: unknown; refresh_token?: unknown } | null = null;
  try {
    fields = JSON.parse(body.toString());
  } catch {
    // The parser's message would quote the body, which may hold a token.
  }
  const value = fields?.access_token;
  if (typeof value !== 'string' || !/^[\x20-\x7e]+$/.test(value)) {
    throw new Failure('failed', 'its answer has no access_token', { retryable: true });
  }
  const life = Number(fields?.expires_in) * SECOND;
  const refresh = typeof fields?.refresh_token === 'string' ? fields.refresh_token : undefined;
  return { value, refresh, renewAt: life > 0 ? now + life * USEFUL_LIFE : Infinity };
}
