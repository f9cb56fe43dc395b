import { unescape as percentDecode } from 'node:querystring';
import type { SourceConfig } from '../../config/dataset.js';
import { type Secrets, urlsIn } from '../../config/dataset-secrets.js';
import { PLACEHOLDER } from '../../config/placeholders.js';
import { isSecretHeader } from '../../config/secret-names.js';
import { escapeRegExp } from '../../config/secrets.js';
import { UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import type { HeaderMap } from './wire.js';

const SCHEME_ALONE = /^(bearer|basic|token|api-?key)$/i;
/** The HTTP library sets these itself. They are dropped, as a command copied from a browser often has them. */
const CONNECTION_HEADERS = ['connection', 'content-length', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade'];

export const basic = (username: string, password: string): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

export const basicFromUrl = (url: URL): string => basic(percentDecode(url.username), percentDecode(url.password));

/** Decides, for each URL, which of a source's configured headers and credentials go with it. */
export interface Credentials {
  /** Whether the URL is at one of the origins that the source fetches records from. */
  isOwnOrigin(url: URL): boolean;
  /** Takes note of a URL that a module asks for. The first is the source's own origin, if the config names none. */
  noteAsked(url: URL): void;
  headersFor(url: URL, withAuth: boolean): HeaderMap;
  /** Adds the API key for the source's own origins, and takes credentials out for others. Throws where it cannot. */
  addressFor(url: URL, withAuth: boolean): URL;
  /** Throws where a request body would carry a secret to another origin. */
  checkBody(url: URL, body: Buffer): void;
}

export function createCredentials(source: SourceConfig, secrets: Secrets): Credentials {
  const { holdsSecret } = secrets;
  const { auth } = source.http;
  const { origins, patterns } = ownOriginsOf(source);
  const isOwnOrigin = ({ origin }: URL) => origins.has(origin) || patterns.some((pattern) => pattern.test(origin));
  const configured = checked(source, 'headers', source.http.headers);
  const authHeaders = checked(source, 'auth', authHeadersOf(source));
  const isSecret = (name: string, value: string) => isSecretHeader(name, value) || holdsSecret(value);
  const publicHeaders = Object.entries(configured).filter(([name, value]) => name !== 'host' && !isSecret(name, value));
  const key = auth?.type === 'api_key' && auth.query && auth.value.trim() ? auth : undefined;

  return {
    isOwnOrigin,
    noteAsked({ origin }) {
      if (origins.size + patterns.length === 0) origins.add(origin);
    },
    headersFor: (url, withAuth) =>
      isOwnOrigin(url) ? { ...configured, ...(withAuth && authHeaders) } : Object.fromEntries(publicHeaders),
    addressFor(url, withAuth) {
      const address = new URL(url);
      address.username = address.password = address.hash = '';
      const pairs = url.search ? url.search.slice(1).split('&') : [];
      if (!isOwnOrigin(url)) {
        const written = templatesAt(source, url);
        const kept = pairs.filter((pair) => {
          const [name = '', value = ''] = [...new URLSearchParams(pair)][0] ?? [];
          const carries = secrets.carriesCredential(name, value);
          if (carries === 'no' || written.some((template) => template.includes(pair) || template.includes(value)))
            return true;
          if (carries === 'yes') return false;
          // Sending it may leak a key, and leaving it out may ask for other records.
          throw notSentOn(`the parameter ${name} holds a variable that may be a key`, url);
        });
        const inPath = url.pathname.split('/').map((segment) => percentDecode(segment));
        const leaks = (segment: string) =>
          secrets.redactCredentials(segment) !== segment && !written.some((template) => template.includes(segment));
        if (inPath.some(leaks)) throw notSentOn("the URL's path holds a secret", url);
        if (kept.length < pairs.length) address.search = kept.join('&');
      } else if (withAuth && key?.query && !url.searchParams.has(key.query)) {
        address.search = [...pairs, `${encodeURIComponent(key.query)}=${encodeURIComponent(key.value.trim())}`].join(
          '&',
        );
      }
      return address;
    },
    checkBody(url, body) {
      if (isOwnOrigin(url) || !holdsSecret(body.toString())) return;
      throw notSentOn("the request's body holds a secret", url);
    },
  };
}

const notSentOn = (reason: string, { origin }: URL) =>
  new Failure(
    'failed',
    `${reason}, and is not sent on to ${origin}. If that is the source's address now, put it in url_template`,
  );

/** The config's other URLs at the origin of `url`. A secret that is written into one of them is meant for that origin. */
function templatesAt({ detail, http: { warm_up, auth } }: SourceConfig, url: URL): string[] {
  const templates = [detail?.url_template, warm_up, auth?.type === 'oauth2' ? auth.token_url : undefined];
  return templates.flatMap((template) =>
    template && URL.parse(template.replace(PLACEHOLDER, '1'))?.origin === url.origin ? [template] : [],
  );
}

/** The source's own origins, one for each value of a partition in the host. A date or page there makes it a pattern. */
function ownOriginsOf({ url_template, count, pagination, partitions, options }: SourceConfig) {
  const DIGITS = '1029';
  const templates = url_template ? [url_template, count?.url_template, pagination?.next_url_template] : urlsIn(options);
  const origins = new Set<string>();
  const patterns: RegExp[] = [];
  for (const template of templates) {
    const start = /^https?:\/\/[^/?#]*/i.exec(template ?? '')?.[0] ?? '';
    const isDated = [...start.matchAll(PLACEHOLDER)].some(([, name = '']) => !partitions[0]?.values[name]);
    const filled = partitions.map(({ values }) => start.replace(PLACEHOLDER, (_, name) => values[name] ?? DIGITS));
    for (const text of new Set(filled)) {
      const origin = URL.parse(text)?.origin;
      if (!origin) continue;
      if (isDated) patterns.push(new RegExp(`^${escapeRegExp(origin).replaceAll(DIGITS, '[\\d-]+')}$`));
      else origins.add(origin);
    }
  }
  return { origins, patterns };
}

function authHeadersOf({ http: { auth }, url_template }: SourceConfig): HeaderMap {
  if (auth?.type === 'bearer') return { authorization: `Bearer ${auth.token.trim()}` };
  if (auth?.type === 'api_key' && auth.header) return { [auth.header]: auth.value };
  if (auth?.type === 'basic' && (auth.username || auth.password)) {
    return { authorization: basic(auth.username, auth.password) };
  }
  const url = URL.parse(url_template.replace(PLACEHOLDER, '1'));
  return url?.username || url?.password ? { authorization: basicFromUrl(url) } : {};
}

function checked(source: SourceConfig, key: string, headers: HeaderMap): HeaderMap {
  const entries = Object.entries(headers).flatMap(([writtenName, writtenValue]) => {
    const [name, value] = [writtenName.trim().toLowerCase(), writtenValue.trim()];
    const place = `Source "${source.name}", http.${key}`;
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
      throw new UsageError(
        `${place}: ${JSON.stringify(writtenName)} is not a header name. Use letters, digits and hyphens.`,
      );
    }
    if (/[^\t\x20-\x7e\xa0-\xff]/.test(value)) {
      throw new UsageError(
        `${place}: the value of the header ${writtenName} has a line break, a control character or a character outside Latin-1, which HTTP cannot carry. Take it out or percent-encode it.`,
      );
    }
    const empty = value === '' || (name === 'authorization' && SCHEME_ALONE.test(value));
    return empty || CONNECTION_HEADERS.includes(name) ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}
