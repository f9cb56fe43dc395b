import type { RequestFunction, SourceRequest } from '../../config/code-types.js';
import type { SourceConfig } from '../../config/dataset.js';
import { settleWithin } from '../../core/time-limit.js';
import type { Outgoing } from '../http/wire.js';
import { failureOf, isRecord, kindOf, wrongShape } from './faults.js';

type Message = Pick<Outgoing, 'method' | 'url' | 'headers' | 'body'>;

/** What the source's `request` function makes of one try. */
export async function applyRequest(
  source: SourceConfig,
  request: RequestFunction,
  { method, url, headers, body }: Message,
  redact: (text: string) => string,
): Promise<Message> {
  const text = body?.toString();
  const given: SourceRequest = { method, url: url.href, headers: { ...headers }, body: text };
  let result: unknown;
  try {
    result = await settleWithin(source.http.timeout, () => request(given, { options: source.options ?? {} }));
  } catch (error) {
    throw failureOf(source, 'request', error, redact);
  }
  const wrong = (what: string) => wrongShape(source, 'request', what, '{ method, url, headers, body }');
  if (!isRecord(result)) throw wrong(kindOf(result));
  const address = URL.parse(String(result.url));
  if (!address || !/^https?:$/.test(address.protocol)) throw wrong('no http(s) `url`');
  const newMethod = result.method ?? method;
  if (typeof newMethod !== 'string' || !/^[a-z]+$/i.test(newMethod)) throw wrong('a `method` that is none');
  const newBody = result.body ?? undefined;
  if (newBody !== undefined && typeof newBody !== 'string' && !(newBody instanceof Uint8Array)) {
    throw wrong(`${kindOf(newBody)} as \`body\`, which must be a text`);
  }
  const newHeaders = headersOf(result.headers ?? headers);
  if (!newHeaders) throw wrong('a header whose name or value HTTP cannot carry');
  return {
    method: newMethod.toUpperCase(),
    url: address,
    headers: newHeaders,
    // A binary body does not survive being made a text, so an unchanged one is sent as it was.
    body: newBody === text ? body : newBody === undefined ? undefined : Buffer.from(newBody),
  };
}

/** Of two names that differ in case the later wins, as in `{ ...headers, Authorization }`. */
function headersOf(written: unknown): Record<string, string> | undefined {
  try {
    const headers = new Headers();
    const entries = isRecord(written) ? Object.entries(written) : (written as Headers);
    for (const [name, value] of entries) if (value !== undefined) headers.set(name, String(value));
    headers.delete('content-length');
    return Object.fromEntries(headers);
  } catch {
    // The error's own message would quote the value, which may be a secret.
    return undefined;
  }
}
