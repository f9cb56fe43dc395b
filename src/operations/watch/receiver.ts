import { scryptSync } from 'node:crypto';
import { formatDuration, SECOND } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { scopeOf } from '../../source/http/abortable.js';
import { basicFromUrl } from '../../source/http/credentials.js';
import { environmentProxy } from '../../source/http/environment-proxy.js';
import { networkFault } from '../../source/http/network-fault.js';
import { waitAskedFor } from '../../source/http/retry-after.js';
import { createUndiciWire } from '../../source/http/undici-wire.js';
import type { DatasetContext } from '../../sync/context.js';

const TIMEOUT = 30 * SECOND;
const TRIES = 3;
const FIRST_WAIT = SECOND / 2;
/** A longer `Retry-After` is left to a later cycle, so that the database is not held for it. */
const LONGEST_WAIT = 5 * SECOND;

export interface Receiver {
  /** What its position and outbox are stored under. */
  readonly id: string;
  /** Null once it has taken the body, and otherwise why it has not. The reason holds no part of the URL. */
  send(body: string, idempotencyKey: string): Promise<string | null>;
  close(): Promise<void>;
}

/** A slow, salted hash, since a URL may hold a short secret. A new password leaves it the same receiver. */
const idOf = ({ origin, username, pathname, search }: URL, salt: string): string =>
  scryptSync(JSON.stringify([origin, username, pathname, search]), salt, 16).toString('hex');

export function createReceiver(
  address: string,
  { dataset, env, clock, signal }: Omit<DatasetContext, 'store'>,
): Receiver {
  const url = URL.parse(address.trim());
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new UsageError('--notify is not a web address. Write it like https://example.org/hook.');
  }
  const proxy = environmentProxy(url, env);
  const wire = createUndiciWire();
  const login = (url.username || url.password) && { authorization: basicFromUrl(url) };
  const headers = { ...wire.defaultHeaders, ...(login || null), 'content-type': 'application/json' };
  let quietUntil = 0;

  const post = async (body: string, key: string): Promise<{ reason: string; retryable: boolean } | null> => {
    const scope = scopeOf(signal);
    const timer = setTimeout(scope.end, TIMEOUT);
    try {
      const answer = await wire.send({
        url,
        proxy,
        method: 'POST',
        headers: { ...headers, 'idempotency-key': key },
        body: Buffer.from(body),
        publicOnly: false,
        timeout: TIMEOUT,
        signal: scope.signal,
        onStart() {},
        onSent() {},
      });
      const { status } = answer;
      if (status < 300) return null;
      quietUntil = clock.now() + (waitAskedFor(answer.headers, clock.now()) ?? 0);
      const reason = status < 400 ? `HTTP ${status}, a redirect, which is not followed` : `HTTP ${status}`;
      return { reason, retryable: status >= 500 || status === 408 || status === 429 };
    } catch (error) {
      signal.throwIfAborted();
      if (scope.signal.aborted) return { reason: `no answer in ${formatDuration(TIMEOUT)}`, retryable: false };
      const fault = networkFault(error, 'the receiver', (text) => text.replaceAll(url.hostname, 'its host'));
      return { reason: fault.message, retryable: fault.details.retryable ?? false };
    } finally {
      clearTimeout(timer);
      scope.end();
    }
  };

  return {
    id: idOf(url, dataset.name),
    async send(body, key) {
      for (let tried = 0; ; tried++) {
        const wait = Math.max(quietUntil - clock.now(), tried && FIRST_WAIT * 2 ** (tried - 1));
        if (wait > LONGEST_WAIT) return `it asked for a pause, which lasts ${formatDuration(wait)} more`;
        if (wait > 0) await clock.sleep(wait, signal);
        const refusal = await post(body, key);
        if (!refusal?.retryable || tried + 1 === TRIES) return refusal?.reason ?? null;
      }
    },
    close: () => wire.close(),
  };
}
