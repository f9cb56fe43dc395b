import { escapeVariables } from '../../config/environment.js';
import { UsageError } from '../../core/errors.js';
import { parseJson } from '../../records/parse-json.js';
import { ExactNumber, isFields, type Value } from '../../records/value.js';
import type { Pasted } from './pasted.js';

/** The path of a request, one of its parameters, or one value in its JSON body. */
export interface RequestPart {
  readonly where: 'path' | 'query' | 'form' | 'body';
  readonly name: string;
  /** The value, percent-decoded unless it is the path. */
  readonly text: string;
  /** A query parameter as it was pasted. */
  readonly written?: string;
  /** The keys that lead to a value in the body. */
  readonly keys?: readonly string[];
  readonly isNumber?: boolean;
  /** Where the user pasted `{n}`, for which the text has a 1, or `{cursor}`, for which it is empty. */
  readonly marked?: { readonly as: 'n' | 'cursor'; readonly at: number };
}

/** A stretch of a part, and the placeholder that takes its place. A part that the request lacks is added. */
export interface Slot {
  readonly part: RequestPart;
  readonly start: number;
  readonly end: number;
  /** Null leaves the whole part out. */
  readonly fill: string | null;
}

export interface ParsedRequest {
  readonly origin: string;
  readonly method: 'GET' | 'POST';
  readonly parts: readonly RequestPart[];
  readonly body: Value | undefined;
}

/** The keys of a source that say what is asked. */
export interface RequestTemplate {
  readonly url_template: string;
  readonly method?: 'POST';
  readonly body?: Value;
  readonly form?: Readonly<Record<string, string>>;
}

const BUILT_IN = /\{(from|to|n|cursor)(:[^{}"]*)?\}/g;

export const wholeOf = (part: RequestPart, fill: string | null): Slot => ({
  part,
  start: 0,
  end: part.text.length,
  fill,
});

function leavesOf(value: Value, keys: readonly string[]): RequestPart[] {
  if (Array.isArray(value) || isFields(value))
    return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...keys, key]));
  const name = keys.findLast((key) => !/^\d+$/.test(key)) ?? '';
  return [{ where: 'body', name, keys, text: String(value ?? ''), isNumber: typeof value === 'number' }];
}

const pairsOf = (where: 'query' | 'form', text: string): RequestPart[] =>
  text
    .split('&')
    .flatMap((written) => [...new URLSearchParams(written)].map(([name, text]) => ({ where, name, text, written })));

function readBody({ body, headers }: Pasted): { parts: RequestPart[]; body: Value | undefined } {
  if (body === undefined) return { parts: [], body };
  if (/^\s*[[{]/.test(body)) {
    try {
      const value = parseJson(body);
      return { parts: leavesOf(value, []), body: value };
    } catch {
      throw new UsageError('--curl: the body is not valid JSON. Copy the command again, whole.');
    }
  }
  const type = headers.find(([name]) => /^content-type$/i.test(name))?.[1] ?? 'urlencoded';
  const parts = pairsOf('form', body);
  if (!/urlencoded/i.test(type) || new Set(parts.map(({ name }) => name)).size < parts.length) {
    throw new UsageError(
      '--curl: a body must be JSON, or a URL-encoded form that names each field once. Try its fields in the URL.',
    );
  }
  return { parts, body: undefined };
}

const PASTED_COUNTER = /(?:\{|%7B)(?:n|page|offset)(?:\}|%7D)/i;

/** Puts a first value in place of a pasted placeholder, so that the request can be sent. */
function withoutPlaceholder(part: RequestPart): RequestPart {
  const { where, name, text } = part;
  if (where === 'body') return part;
  if (/^\{(?:from|to)\}$/.test(text))
    throw new UsageError(`${name} is ${text}. Put a real date there: init learns the format from it.`);
  const [counter, isPath] = [PASTED_COUNTER.exec(text), where === 'path'];
  if (counter && (isPath || counter[0] === text)) {
    const marked = { as: 'n', at: counter.index } as const;
    return { where, name, text: text.replace(PASTED_COUNTER, '1'), marked };
  }
  return text === '{cursor}' ? { where, name, text: '', marked: { as: 'cursor', at: 0 } } : part;
}

export function requestOf(pasted: Pasted): ParsedRequest {
  const { origin, pathname, search } = pasted.url;
  const { parts, body } = readBody(pasted);
  // jQuery adds the time as `_` to get past caches.
  const query = pairsOf('query', search.slice(1)).filter(({ name, text }) => name !== '_' || !/^\d+$/.test(text));
  const path: RequestPart = { where: 'path', name: 'the path', text: pathname };
  return { origin, method: pasted.method, body, parts: [path, ...query, ...parts].map(withoutPlaceholder) };
}

/** A parameter that the request lacks, placed beside `sibling`, or else where its other parameters are. */
export function newPart({ body, parts }: ParsedRequest, name: string, sibling?: RequestPart): RequestPart {
  const usual = isFields(body) ? 'body' : parts.some(({ where }) => where === 'form') ? 'form' : 'query';
  const where = sibling && sibling.where !== 'path' ? sibling.where : usual;
  return { where, name, text: '', keys: [...(sibling?.keys?.slice(0, -1) ?? []), name] };
}

const withoutBraces = (text: string) => text.replace(/[{}]/g, encodeURIComponent);
const inQuery = (text: string) => encodeURIComponent(text).replace(/%(?:3A|2C|2F|5B|5D|24(?!$))/g, decodeURIComponent);

function inBody(text: string, { name }: RequestPart): string {
  // Adds spaces to a GraphQL `{from}`, so that it is not read as a placeholder. GraphQL ignores them.
  const spaced = name === 'query' && /^\s*(?:query\b|\{)/.test(text) ? text.replace(BUILT_IN, '{ $1$2 }') : text;
  const [taken] = spaced.match(BUILT_IN) ?? [];
  if (!taken) return escapeVariables(spaced);
  throw new UsageError(
    `The body has the text ${taken}, which a config reads as a placeholder. Put a real value there.`,
  );
}

function filled(part: RequestPart, slots: readonly Slot[]): string {
  const literal = { path: withoutBraces, query: inQuery, form: inBody, body: inBody }[part.where];
  let text = '';
  let at = 0;
  for (const { start, end, fill } of slots.filter((slot) => slot.part === part).sort((a, b) => a.start - b.start)) {
    text += literal(part.text.slice(at, start), part) + fill;
    at = end;
  }
  return text + literal(part.text.slice(at), part);
}

function bodyWith(value: Value, keys: readonly string[], changes: ReadonlyMap<RequestPart, string | null>): Value {
  if (!Array.isArray(value) && !isFields(value)) return value instanceof ExactNumber ? value.text : value;
  const here = [...changes].filter(([part]) => JSON.stringify(part.keys?.slice(0, -1)) === JSON.stringify(keys));
  const entries = new Map(Object.entries(value).map(([key, item]) => [key, bodyWith(item, [...keys, key], changes)]));
  for (const [part, text] of here) {
    if (text === null) entries.delete(part.keys?.at(-1) ?? '');
    else entries.set(part.keys?.at(-1) ?? '', text);
  }
  return Array.isArray(value) ? [...entries.values()] : Object.fromEntries(entries);
}

/** The request as a config spells it. Whatever is in no slot is sent as it was pasted. */
export function templateOf(request: ParsedRequest, slots: readonly Slot[]): RequestTemplate {
  const all = [...new Set([...request.parts, ...slots.map(({ part }) => part)])];
  const isLeftOut = (part: RequestPart) => slots.some((slot) => slot.part === part && slot.fill === null);
  const kept = (where: RequestPart['where']) => all.filter((part) => part.where === where && !isLeftOut(part));
  const query = kept('query').map((part) =>
    part.written !== undefined && !slots.some((slot) => slot.part === part)
      ? withoutBraces(part.written)
      : `${inQuery(part.name)}=${filled(part, slots)}`,
  );
  const path = kept('path').map((part) => filled(part, slots));
  const form = kept('form').map((part) => [part.name, filled(part, slots)]);
  const changes = all
    .filter(({ where }) => where === 'body')
    .map((part) => [part, isLeftOut(part) ? null : filled(part, slots)] as const)
    .filter(([part, text]) => text !== part.text);
  return {
    url_template: `${request.origin}${path.join('')}${query.length > 0 ? `?${query.join('&')}` : ''}`,
    ...(request.method === 'POST' && { method: 'POST' }),
    ...(request.body !== undefined && { body: bodyWith(request.body, [], new Map(changes)) }),
    ...(form.length > 0 && { form: Object.fromEntries(form) }),
  };
}
