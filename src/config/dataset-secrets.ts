import { unescape as percentDecode } from 'node:querystring';
import type { ParsedConfig, ParsedSource } from './schema.js';
import {
  isCredential,
  isCredentialVariable,
  isDistinctive,
  isSecret,
  isSecretHeader,
  looksRandom,
} from './secret-names.js';
import { createRedactor, redactParameters, SECRET } from './secrets.js';

/** The secrets of one config. Each function finds a value in any of its usual encodings. */
export interface Secrets {
  /** For messages, logs and the ledger: takes out every secret, and every value of the environment. */
  readonly redact: (text: string) => string;
  /** For records: takes out credentials alone. An ordinary `${VARIABLE}` stays, as records may hold its value. */
  readonly redactCredentials: (text: string) => string;
  /** Adds a token that a login gave to what `redactCredentials` takes out. */
  readonly learnCredential: (token: string) => void;
  /** Whether a text holds a credential or a value of the environment. */
  readonly holdsSecret: (text: string) => boolean;
  /** Whether a query parameter carries a credential. `maybe`: a variable that looks like a key but is not named as one. */
  readonly carriesCredential: (name: string, value: string) => 'yes' | 'maybe' | 'no';
}

type Named = readonly [name: string, value: string];
type Shown = readonly [value: string, shownAs: string];

const asSecret = (value: string): Shown => [value, SECRET];
/** Redacts a value only in `name=value`, for values that are too common to redact everywhere. */
const afterName = ([name, value]: Named): Shown => [`${name}=${value}`, `${name}=${SECRET}`];
const finderOf = (shown: readonly Shown[]) => {
  const redact = createRedactor(shown);
  return (text: string) => redact(text) !== text;
};

export const shownAsVariables = (variables: Iterable<Named>): Shown[] =>
  [...variables].map(([name, value]) => [value, `\${${name}}`]);

/** `used` has the variables that the config took from the environment. */
export function secretsOf({ sources }: ParsedConfig, used: ReadonlyMap<string, string>): Secrets {
  const variables = [...used];
  const logins = sources.flatMap(loginsOf);
  const parameters = sources.flatMap(parametersOf).filter(([name, value]) => isSecret(name, value));
  const keys = [...parameters.filter(([name, value]) => isCredential(name, value)), ...sources.flatMap(queryKeyOf)];
  const credentials = [...logins, ...keys.map(([, value]) => value)];
  const partitionValues = sources.flatMap(({ partitions = {} }) =>
    Object.values(partitions).flatMap((values) => (Array.isArray(values) ? values : [])),
  );
  // A partition's value is never redacted on a guess, because it is written into records through `redact`.
  const isSafeToHide = (value: string) => isDistinctive(value) && !partitionValues.some((each) => each.includes(value));

  const variableOf = new Map(shownAsVariables(variables));
  // As `afterName`, for messages, where a value that came from a variable is shown by the variable's name.
  const inMessage = ([name, value]: Named): Shown => [`${name}=${value}`, `${name}=${variableOf.get(value) ?? SECRET}`];
  const configured = [
    ...shownAsVariables(variables),
    ...logins.map(asSecret),
    ...keys.map((key) => (isSafeToHide(key[1]) ? asSecret(key[1]) : inMessage(key))),
  ];
  const redactValues = createRedactor([
    ...configured,
    ...parameters.map((each) =>
      looksRandom(each[1], 8) && isSafeToHide(each[1]) ? asSecret(each[1]) : inMessage(each),
    ),
  ]);

  const inRecords = [
    ...credentials.filter(isDistinctive).map(asSecret),
    ...variables.flatMap(([name, value]) =>
      isCredentialVariable(name, value) && isSafeToHide(value) ? [asSecret(value)] : [],
    ),
    ...keys.filter(([name, value]) => !isDistinctive(value) && isSecret(name, value)).map(afterName),
  ];
  let redactCredentials = createRedactor(inRecords);

  const secretVariables = variables.filter(([name, value]) => isSecret(name, value));
  const holdsVariable = finderOf(shownAsVariables(variables));
  const holdsKey = finderOf([...shownAsVariables(secretVariables), ...keys.map(afterName)]);
  const holdsRandom = finderOf(
    shownAsVariables(variables.filter(([name, text]) => looksRandom(text) && !/id$/i.test(name))),
  );

  return {
    redact: (text) => redactParameters(redactValues(text)),
    redactCredentials: (text) => redactCredentials(text),
    learnCredential(token) {
      if (!isDistinctive(token) || inRecords.some(([value]) => value === token)) return;
      inRecords.push(asSecret(token));
      redactCredentials = createRedactor(inRecords);
    },
    holdsSecret: finderOf(configured),
    carriesCredential(name, value) {
      const pair = `${name}=${value}`;
      if (redactCredentials(pair) !== pair || holdsKey(pair)) return 'yes';
      if (isSecret(name, value) && (holdsVariable(value) || credentials.includes(value))) return 'yes';
      return holdsRandom(value) ? 'maybe' : 'no';
    },
  };
}

/** The http(s) URLs among a module's options, at any depth. */
export const urlsIn = (options: unknown): string[] =>
  namedValuesIn('', options).flatMap(([, text]) => (/^https?:\/\//i.test(text) ? [text] : []));

const urlsOf = ({ url_template, count, pagination, detail, http, options }: ParsedSource): string[] =>
  [
    ...urlsIn(options),
    url_template,
    count?.url_template,
    pagination?.next_url_template,
    detail?.url_template,
    http.warm_up,
    http.auth?.type === 'oauth2' ? http.auth.token_url : undefined,
    ...(http.proxies ?? []),
  ].filter((url) => url !== undefined);

/** The values of `auth`, of `redact.key`, of secret headers, and the passwords in URLs. */
function loginsOf(source: ParsedSource): string[] {
  const { auth, headers } = source.http;
  const inHeaders = Object.entries(headers).flatMap(([name, value]) => {
    if (!isSecretHeader(name, value)) return [];
    // A server may echo a token without its scheme, or a single cookie, so those parts are secrets too.
    if (/^authorization$/i.test(name)) return [value, value.replace(/^\s*[\w-]+\s+/, '')];
    if (!/^cookie$/i.test(name)) return isCredential(name, value) || isDistinctive(value) ? [value] : [];
    return [
      value,
      ...value
        .split(/;\s*/)
        .map((pair) => pair.replace(/^[^=]*=/, ''))
        .filter((each) => looksRandom(each)),
    ];
  });
  const inUrls = urlsOf(source).flatMap((url) => {
    // The login ends at the last @, so a user name may be an e-mail address.
    const [, user = '', password] = /^\w+:\/\/([^/:?]*)(?::([^/?]*))?@/.exec(url) ?? [];
    if (password) return [password, percentDecode(password), percentDecode(`${user}:${password}`)];
    return looksRandom(user) ? [user] : [];
  });
  return [...authValuesOf(auth), ...(source.redact?.key ? [source.redact.key] : []), ...inHeaders, ...inUrls].map(
    (value) => value.trim(),
  );
}

function authValuesOf(auth: ParsedSource['http']['auth']): string[] {
  if (auth?.type === 'bearer') return [auth.token];
  if (auth?.type === 'api_key') return [auth.value];
  if (auth?.type === 'oauth2') {
    const { client_id, client_secret, refresh_token } = auth;
    return [client_secret, client_secret && `${client_id}:${client_secret}`, refresh_token ?? ''].filter(Boolean);
  }
  if (auth?.type !== 'basic' || !(auth.username || auth.password)) return [];
  // Some APIs take their key as the user name, with no password.
  return [auth.password || auth.username, `${auth.username}:${auth.password}`];
}

const queryKeyOf = ({ http: { auth } }: ParsedSource): Named[] =>
  auth?.type === 'api_key' && auth.query && auth.value.trim() ? [[auth.query, auth.value.trim()]] : [];

/** Every fixed value that a request names: in a query, a form, a body or a module's options. */
function parametersOf(source: ParsedSource): Named[] {
  const inQueries = [...urlsOf(source), ...Object.values(source.http.headers)].flatMap((url) =>
    [...url.matchAll(/[?&;]([^=&;?#]+)=([^&#]*)/g)].flatMap(([, name = '', value = '']) =>
      [value, percentDecode(value)].map((spelling): Named => [percentDecode(name), spelling]),
    ),
  );
  return [...inQueries, ...namedValuesIn('', [source.form, source.body, source.options])].filter(
    ([, value]) => !/\{\w+(?::[^{}]*)?\}/.test(value),
  );
}

/** Every text and number in a value, at any depth, with the name of the key that holds it. */
export function namedValuesIn(name: string, value: unknown): Named[] {
  if (typeof value === 'string' || typeof value === 'number') return [[name, String(value)]];
  if (Array.isArray(value)) return value.flatMap((item) => namedValuesIn(name, item));
  return Object.entries(value ?? {}).flatMap(([inner, item]) => namedValuesIn(inner, item));
}
