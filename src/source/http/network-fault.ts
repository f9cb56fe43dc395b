import { messageOf } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { excerpt } from '../../records/text.js';
import { QUOTED_LENGTH } from './body-text.js';
import { HttpFailure, wordFailure } from './http-failure.js';

const TLS_ADVICE = 'The site may refuse this TLS fingerprint: try http.impersonate: chrome or firefox';

/** The first that matches an error's code and message names it. */
const FAULTS: readonly (readonly [
  sign: RegExp,
  cause: (host: string) => string,
  retryable: boolean,
  advice?: string,
])[] = [
  [
    /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|InvalidCertificate/,
    (host) => `the TLS certificate of ${host} is not accepted`,
    false,
    'For a private authority, set NODE_EXTRA_CA_CERTS',
  ],
  [
    /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/,
    (host) => `${host} does not speak TLS`,
    false,
    'Try http:// for https://',
  ],
  [
    /ERR_SSL|before secure TLS|AlertReceived|tls handshake/,
    (host) => `${host} broke off the TLS handshake`,
    true,
    TLS_ADVICE,
  ],
  [/ENOTFOUND|EAI_AGAIN|dns error/, (host) => `the name ${host} was not found`, true],
  [/ECONNREFUSED|ConnectionRefused/, (host) => `${host} refused the connection`, true],
  [/CONNECT_TIMEOUT|ETIMEDOUT/, (host) => `the connection to ${host} timed out`, true],
  [/Z_[A-Z]+_ERROR|ERR__ERROR|ERR_BROTLI/, () => 'the compressed body is cut short or damaged', true],
  [/CONTENT_LENGTH_MISMATCH/, () => 'the body is cut short', true],
  [/ECONNRESET|EPIPE|UND_ERR_SOCKET/, (host) => `${host} closed the connection before the answer was whole`, true],
];

/**
 * Turns an error of a socket, of TLS or of decompression into a `Failure`. `host` is the other end of the connection.
 */
export function networkFault(error: unknown, host: string, redact: (text: string) => string): Failure {
  const chain = causesOf(error);
  const codes = chain.flatMap((each) => ('code' in each && typeof each.code === 'string' ? [each.code] : []));
  const text = [...codes, ...chain.map(messageOf)].join(' ');
  const tunnel = Number(
    /Proxy response \((\d+)\)/.exec(text)?.[1] ?? (/ProxyAuthRequired/.test(chain[0]?.name ?? '') && 407),
  );
  if (tunnel === 407) {
    return new HttpFailure(
      'blocked',
      { event: 'HTTP 407', detail: 'the proxy wants a login. Give it as http://user:password@host:port' },
      {
        status: 407,
      },
    );
  }
  if (tunnel) return new Failure('failed', `the proxy answered ${tunnel} and opened no tunnel`, { retryable: true });
  const [, cause, retryable = true, advice] = FAULTS.find(([sign]) => sign.test(text)) ?? [];
  const code = codes.findLast((each) => /^[A-Z_\d]+$/.test(each) && !each.startsWith('UND_'));
  const message = cause?.(host) ?? `the request to ${host} failed: ${excerpt(redact(messageOf(error)), QUOTED_LENGTH)}`;
  return new Failure('failed', wordFailure({ event: code ? `${message} (${code})` : message, advice }), { retryable });
}

function causesOf(error: unknown): Error[] {
  if (!(error instanceof Error)) return [];
  return [error, ...causesOf(error instanceof AggregateError ? error.errors[0] : error.cause)];
}
