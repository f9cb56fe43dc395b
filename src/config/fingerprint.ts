// All the settings that select a source's rows. Coverage and rows belong to the fingerprint that they came under.
import { unescape as percentDecode } from 'node:querystring';
import { hashOf } from '../core/hash.js';
import type { SourceConfig } from './dataset.js';
import { namedValuesIn, type Secrets } from './dataset-secrets.js';
import { codePartsOf } from './module-file.js';
import type { ParsedSource } from './schema.js';
import { isSecretHeader } from './secret-names.js';
import { SECRET } from './secrets.js';
import { isOutsidePath } from './values.js';

/** A hash for each part, under the name by which messages call it. */
export type Fingerprint = Readonly<Record<string, string>>;

/** The one part of the oldest databases. It includes credentials, so it is compared but never stored. */
const AS_SENT = 'request as sent';
/** Values that may be credentials or may select rows. */
const DOUBTFUL = 'values that look like keys';

/** Starts the name of a part for each path that leads outside a record. */
const OUTSIDE = 'map: ';

/** A change to one of these often leaves the rows as they are. Asking for stored windows shows whether it does. */
const COMPARABLE = new Set(['host', 'window.format', 'render_mode', 'Accept headers', DOUBTFUL]);

/** Headers that say who asks and how, and not for what. */
const TRANSPORT_HEADER =
  /^(?:(?:proxy-)?authorization|cookie|user-agent|from|referer|origin|accept-encoding|connection|cache-control|pragma|priority|dnt|te|upgrade-insecure-requests|x-requested-with|sec-.*)$/;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const withSortedKeys = (_: string, value: unknown) =>
  isObject(value) && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const hostsOf = (url: string) => /^https?:\/\/(?:[^/?]*@)?([^/?]*)/i.exec(url)?.[1]?.toLowerCase() ?? [];

const digest = (value: unknown) => hashOf(JSON.stringify(value ?? null, withSortedKeys)).slice(0, 32);

const pathAndParametersOf = (url: string) => url.replace(/^https?:\/\/[^/?]*\/?/i, '').split(/[?&]/);

/** Hashes what a source is asked. The host and the order of parameters and keys do not count. */
export function requestHashOf(
  { url_template, body, form, path: files }: ParsedSource,
  method: string,
  code: unknown,
): string {
  const [path, ...query] = pathAndParametersOf(url_template);
  return digest([method, path, query.filter(Boolean).sort(), body, form, ...[files, code].filter(Boolean)]);
}

/** Takes the credentials out of settings, and collects the values that may be credentials in `doubtful`. */
function createFilter({ redact, redactCredentials, carriesCredential }: Secrets) {
  const doubtful: string[] = [];

  /** Undefined for a value that is left out. */
  function text(name: string, value: string, isSuspect = false): string | undefined {
    const redacted = redactCredentials(value);
    if (redacted !== value) return redacted === SECRET ? undefined : redacted;
    const carries = carriesCredential(name, value);
    // A longer text, such as a GraphQL query, selects rows with what is around its credential.
    if (carries === 'yes') return /[\s{]/.test(value) ? redact(value) : undefined;
    if (carries === 'no' && !isSuspect) return value;
    doubtful.push(`${name}=${value}`);
    return undefined;
  }

  function nested(name: string, value: unknown): unknown {
    if (typeof value === 'string' || typeof value === 'number') return text(name, String(value));
    if (Array.isArray(value)) return value.map((item) => nested(name, item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, nested(key, item)]));
  }

  /** The host and the order of parameters do not count. */
  function url(template = '') {
    const [path = '', ...query] = pathAndParametersOf(template);
    const parameters = query.filter(Boolean).flatMap((pair) => {
      const [name = '', ...value] = pair.split('=').map((each) => percentDecode(each));
      const kept = text(name, value.join('='));
      return kept === undefined ? [] : [`${name}=${kept}`];
    });
    return [path.split('/').map((segment) => text('', segment)), parameters.sort()];
  }

  return { doubtful, text, nested, url };
}

/** The paths in `map` that lead outside a record. A stored row holds only those that were mapped when it was fetched. */
function outsidePathsOf({ map = {}, shape, format }: SourceConfig): string[] {
  const paths = Object.values(map).flatMap((each) => each.map((path) => (typeof path === 'string' ? path : path.path)));
  return format === 'html'
    ? []
    : paths.filter((path) => isOutsidePath(path) && !(shape === 'keyed' && path === '$key'));
}

export function fingerprintOf(secrets: Secrets, source: SourceConfig): Fingerprint {
  if (source.isReadOnly) return {};
  const { doubtful, text, nested, url } = createFilter(secrets);
  const { window, pagination, hasWindows } = source;
  const code = codePartsOf(source, secrets.redactCredentials);
  const headers = Object.entries(source.http.headers)
    .map(([name, value]) => [name.toLowerCase(), value] as const)
    .filter(([name]) => !TRANSPORT_HEADER.test(name))
    .map(([name, value]) => [name, text(name, value, isSecretHeader(name, value))] as const);
  const isAccept = ([name]: readonly [string, unknown]) => /^accept(?:-|$)/.test(name);
  // Without a count, nothing shows that the listed values miss some rows.
  const trustedSplits = source.total || source.count ? [] : Object.entries(window.split_by ?? {});

  const parts = {
    request: [source.method, url(source.url_template), nested('', source.body), nested('', source.form)],
    host: [source.url_template, ...namedValuesIn('', source.options).map(([, value]) => value)].flatMap(hostsOf),
    'http.headers': Object.fromEntries(headers.filter((header) => !isAccept(header))),
    'Accept headers': Object.fromEntries(headers.filter(isAccept)),
    render_mode: source.render_mode,
    path: source.path,
    module: code?.module,
    options: nested('', code?.options),
    entry: source.entry,
    records: source.records,
    shape: source.shape ?? 'rows',
    csv: source.csv ?? {},
    sheet: source.sheet?.toSorted(),
    pagination: pagination && {
      ...pagination,
      next_url_template: url(pagination.next_url_template),
      // Elsewhere it is a limit, and reaching it leaves a gap.
      max_pages: hasWindows && pagination.stop_condition === 'max_pages' ? pagination.max_pages : undefined,
    },
    'window.start': hasWindows && window.start,
    'window.end': hasWindows && window.end,
    'window.format': hasWindows && window.format,
    timezone: hasWindows && source.timezone,
    // A feed's coverage is read off its rows' times.
    time: source.coversTime && !hasWindows && source.time,
    ...Object.fromEntries(outsidePathsOf(source).map((path) => [`${OUTSIDE}${path}`, true])),
    ...Object.fromEntries(trustedSplits.map(([name, values]) => [`window.split_by.${name}`, values.toSorted()])),
  };
  return {
    ...Object.fromEntries(Object.entries(parts).map(([name, value]) => [name, digest(value)])),
    // Short enough that no value can be recovered from it.
    [DOUBTFUL]: digest(doubtful.sort()).slice(0, 4),
    [AS_SENT]: source.fingerprint,
  };
}

/** The parts that differ. One that either side lacks does not, unless it is a new path that leads outside a record. */
export const changedParts = (stored: Fingerprint, wanted: Fingerprint): string[] =>
  Object.keys(wanted)
    .filter((name) => (name in stored || name.startsWith(OUTSIDE)) && stored[name] !== wanted[name])
    .map((name) => (name === AS_SENT ? 'request' : name));

export const areComparable = (parts: readonly string[]): boolean => parts.every((name) => COMPARABLE.has(name));

export const storable = ({ [AS_SENT]: _, ...parts }: Fingerprint): Fingerprint => parts;
