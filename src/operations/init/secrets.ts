import { unescape as percentDecode } from 'node:querystring';
import { shownAsVariables } from '../../config/dataset-secrets.js';
import { escapeVariables } from '../../config/environment.js';
import { isOrdinaryName, isSecret, isSecretHeader, JWT, looksRandom } from '../../config/secret-names.js';
import { createRedactor, SECRET } from '../../config/secrets.js';
import { freeName, siteName, snakeCase } from './names.js';
import type { Pasted } from './pasted.js';
import { type ParsedRequest, type RequestPart, type Slot, wholeOf } from './request.js';

export interface Variable {
  readonly name: string;
  /** What to set it to, in words. */
  readonly holds: string;
}

/** A request's credentials, moved to variables. */
export interface HiddenSecrets {
  readonly slots: readonly Slot[];
  readonly http: { readonly headers?: Record<string, string>; readonly auth?: Record<string, string> };
  readonly variables: readonly Variable[];
  /** For init's own requests. Never written or shown. */
  readonly values: Readonly<Record<string, string>>;
  readonly redact: (text: string) => string;
}

export const NO_SECRETS: HiddenSecrets = { slots: [], http: {}, variables: [], values: {}, redact: (text) => text };

/**
 * Headers that are not copied. They describe the browser or one connection, or would bring a 304 or a partial answer.
 */
const NOT_COPIED =
  /^(?:sec-|if-|proxy-|content-length$|accept-encoding$|connection$|host$|te$|dnt$|priority$|pragma$|cache-control$|upgrade-insecure-requests$|range$|alt-used$|traceparent$|tracestate$|sentry-trace$|baggage$)/i;
const PLAIN_HEADER = /^(?:accept(?:-language)?|user-agent|origin|content-type|x-requested-with)$/i;
const IMPLIED_TYPE = /^application\/(?:json|x-www-form-urlencoded)\b/i;
const SHORTEST_TOKEN = 8;

/** The text of a parameter as it was pasted, which is how a variable in a URL must hold it. */
const asPasted = ({ where, written = '', text }: RequestPart) =>
  where === 'query' ? written.replace(/^[^=]*=/, '') : text;

/** Moves a request's cookies, logins, tokens and keys into environment variables. */
export function hideSecrets(pasted: Pasted, request: ParsedRequest): HiddenSecrets {
  const variables: Variable[] = [];
  const values: Record<string, string> = {};
  const hide = (what: string, value: string, holds: string) => {
    const known = Object.keys(values).find((name) => values[name] === value);
    const wanted = `${siteName(pasted.url)}_${snakeCase(what).replace(/^x_/, '') || 'secret'}`.toUpperCase();
    const name = known ?? freeName(wanted, (each) => each in values);
    if (!known) variables.push({ name, holds });
    values[name] = value;
    return `\${${name}}`;
  };

  const copied = pasted.headers.filter(
    ([name, value]) => value && !NOT_COPIED.test(name) && !(/^content-type$/i.test(name) && IMPLIED_TYPE.test(value)),
  );
  const cookie = copied.flatMap(([name, value]) => (/^cookie$/i.test(name) ? [value] : [])).join('; ');
  const crumbs = cookie
    .split(';')
    .map((pair) => percentDecode(pair.slice(pair.indexOf('=') + 1).trim()))
    .filter((value) => looksRandom(value, SHORTEST_TOKEN));
  const headers = new Map(cookie ? [['Cookie', hide('cookie', cookie, 'the whole Cookie header')]] : []);
  for (const [name, value] of copied.filter(([name]) => !/^cookie$/i.test(name))) {
    const [, scheme, token = ''] = (/^authorization$/i.test(name) && /^([a-z-]{3,12}) +(.+)/is.exec(value)) || [];
    if (scheme)
      headers.set(name, `${scheme} ${hide('token', token, `what follows "${scheme}" in the ${name} header`)}`);
    // Drops the Referer's login and query, which may carry a token under any name.
    else if (/^referer$/i.test(name))
      headers.set(name, escapeVariables(value.replace(/(?<=\/\/)[^/]*@|[?#;].*/gs, '')));
    else if (!PLAIN_HEADER.test(name) && (isSecretHeader(name, value) || looksRandom(value)))
      headers.set(name, hide(name, value, `the ${name} header`));
    else headers.set(name, escapeVariables(value));
  }

  let auth: Record<string, string> | undefined;
  const { username, password } = pasted.url;
  const login = pasted.login ?? (username || password ? percentDecode(`${username}:${password}`) : undefined);
  if (login !== undefined) {
    const [user = '', ...rest] = login.split(':');
    const secret = rest.join(':');
    auth = {
      type: 'basic',
      username: user && hide('user', user, 'the user name'),
      password: secret && hide('password', secret, 'the password'),
    };
  }

  const slots: Slot[] = [];
  const named = request.parts.filter(({ where, name, text }) => where !== 'path' && isSecret(name, text));
  for (const part of named) {
    const holds = `the value of ${part.name}`;
    if (part.where === 'query' && !auth) {
      // The key goes under `auth`, so that changing it leaves the source's fingerprint and coverage as they are.
      auth = { type: 'api_key', query: escapeVariables(part.name), value: hide(part.name, part.text, holds) };
      slots.push(wholeOf(part, null));
    } else slots.push(wholeOf(part, hide(part.name, asPasted(part), holds)));
  }

  const tokens = [...Object.values(values), ...crumbs].filter((value) => looksRandom(value, SHORTEST_TOKEN));
  for (const part of request.parts.filter((each) => !named.includes(each))) {
    const inner = /(?:;jsessionid=|(?:token|api_?key|password|secret)"?\s*[=:]\s*"?)([\w.~-]{8,})/i.exec(part.text);
    const token = tokens.find((value) => part.text.includes(value)) ?? JWT.exec(part.text)?.[0] ?? inner?.[1];
    if (!token || isOrdinaryName(part.name)) continue;
    const fill = hide(part.where === 'path' ? 'path_token' : part.name, token, `the token in ${part.name}`);
    for (let at = part.text.indexOf(token); at >= 0; at = part.text.indexOf(token, at + token.length))
      slots.push({ part, start: at, end: at + token.length, fill });
  }
  for (const [name, value] of headers) {
    if (tokens.some((token) => value.includes(token))) headers.set(name, hide(name, value, `the ${name} header`));
  }

  const shown = shownAsVariables(Object.entries(values));
  return {
    slots,
    http: { ...(headers.size > 0 && { headers: Object.fromEntries(headers) }), ...(auth && { auth }) },
    variables,
    values,
    redact: createRedactor([...shown, ...crumbs.map((value) => [value, SECRET] as const)]),
  };
}
