import { messageOf } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { oneLine } from './excerpt.js';

const TLS_ADVICE = 'The site may refuse this TLS fingerprint: try http.impersonate: chrome or firefox';

/** The first that matches an error's code and message names it. */
const FAULTS: readonly (readonly [sign: RegExp, cause: (host: string) => string, retryable: boolean])[] = [
  [
    /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|InvalidCertificate/,
    (host) => `the TLS certificate of ${host} is not accepted. For a private authority, set NODE_EXTRA_CA_CERTS`,
    false,
  ],
  [
    /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/,
    (host) => `${host} does not speak TLS. Try http:// for https://`,
    false,
  ],
  [
    /ERR_SSL|before secure TLS|AlertReceived|tls handshake/,
    (host) => `${host} broke off the TLS handshake. ${TLS_ADVICE}`,
    true,
  ],
  [/ENOTFOUND|EAI_AGAIN|dns error/, (host) => `the name ${host} was not found`, true],
  [/ECONNREFUSED|ConnectionRefused/, (host) => `${host} refused the connection`, true],
  [/CONNECT_TIMEOUT|ETIMEDOUT/, (host) => `the connection to ${host} timed out`, true],
  [/Z_[A-Z]+_ERROR|ERR__ERROR|ERR_BROTLI/, () => 'the compressed body is cut short or damaged', true],
  [/CONTENT_LENGTH_MISMATCH/, () => 'the body is cut short', true],
  [/ECONNRESET|EPIPE|UND_ERR_SOCKET/, (host) => `${host} closed the connection before the answer was whole`, true],
];

/** Words an error of a socket, of TLS or of decompression. `host` is whom the connection was to. */
export function networkFault(error: unknown, host: string, redact: (text: string) => string): Failure {
  const chain = causesOf(error);
  const codes = chain.flatMap((each) => ('code' in each && typeof each.code === 'string' ? [each.code] : []));
  const text = [...codes, ...chain.map(messageOf)].join(' ');
  const tunnel = Number(
    /Proxy response \((\d+)\)/.exec(text)?.[1] ?? (/ProxyAuthRequired/.test(chain[0]?.name ?? '') && 407),
  );
  if (tunnel === 407) {
    return new Failure('blocked', 'HTTP 407: the proxy wants a login. Give it as http://user:password@host:port', {
      status: 407,
    });
  }
  if (tunnel) return new Failure('failed', `the proxy answered ${tunnel} and opened no tunnel`, { retryable: true });
  const [, cause, retryable = true] = FAULTS.find(([sign]) => sign.test(text)) ?? [];
  const code = codes.findLast((each) => /^[A-Z_\d]+$/.test(each) && !each.startsWith('UND_'));
  const message = cause?.(host) ?? `the request to ${host} failed: ${oneLine(redact(messageOf(error)))}`;
  return new Failure('failed', code ? message.replace(/(?=\. )|$/, ` (${code})`) : message, { retryable });
}

function causesOf(error: unknown): Error[] {
  if (!(error instanceof Error)) return [];
  return [error, ...causesOf(error instanceof AggregateError ? error.errors[0] : error.cause)];
}
