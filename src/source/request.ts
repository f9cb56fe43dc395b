import type { SourceConfig } from '../config/dataset.js';
import { baseName, hasPlaceholder, PLACEHOLDER } from '../config/placeholders.js';
import { Failure } from '../core/failure.js';
import { pathText, valueAt } from '../records/path.js';
import { ExactNumber, isFields, type Value } from '../records/value.js';
import { stringifyJson, textOf } from '../records/write-json.js';
import type { HttpRequest } from './http/client.js';
import type { Position } from './paginate/pattern.js';
import type { WindowRequest } from './source.js';
import { fillText, fillUrl, isEmptyCursor, type Lookup, spellBound } from './template.js';

type Params = Readonly<Record<string, string>>;

const ONLY_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`, 'u');

/** `{cursor}` or a part of it. Null where it is empty or lacks that part. */
function cursorValue(name: string, { cursor = '' }: Position): Value {
  const value = name === 'cursor' ? cursor : valueAt(cursor, name.slice('cursor.'.length));
  if (value === undefined && cursor !== '' && !isFields(cursor) && !Array.isArray(cursor)) {
    throw new Failure('failed', `{${name}} needs an object or a list at \`pagination.next\`, which has a single value`);
  }
  return value === undefined || value === '' ? null : value;
}

export function lookupFor(source: SourceConfig, { span, partition }: WindowRequest, position: Position): Lookup {
  return (name, format) => {
    if (name === 'from' || name === 'to') return span ? spellBound(source, span, name, format) : undefined;
    if (format !== undefined) return undefined;
    if (name === 'n') return String(position.n ?? source.pagination?.start ?? 1);
    if (baseName(name) === 'cursor') {
      const value = cursorValue(name, position) ?? '';
      return typeof value === 'object' ? stringifyJson(value) : textOf(value);
    }
    return Object.hasOwn(partition.values, name) ? partition.values[name] : undefined;
  };
}

/** Fills a JSON body. A string that is only a placeholder takes the type of its value. */
function fillJson(source: SourceConfig, window: WindowRequest, position: Position): unknown {
  const lookup = lookupFor(source, window, position);
  const { unquoted = {} } = window.partition;
  const fillString = (template: string): unknown => {
    const [, name = '', format] = ONLY_PLACEHOLDER.exec(template) ?? [];
    const text = fillText(template, lookup);
    if (text === template) return text;
    if (baseName(name) === 'cursor') return cursorValue(name, position);
    const isUnixTime = (name === 'from' || name === 'to') && (format ?? source.window.format).startsWith('unix');
    if (name === 'n' || isUnixTime) return new ExactNumber(text);
    return Object.hasOwn(unquoted, name) ? unquoted[name] : text;
  };
  const fill = (template: unknown): unknown => {
    if (typeof template === 'string') return fillString(template);
    if (Array.isArray(template)) return template.map(fill);
    if (!isFields(template)) return template;
    return Object.fromEntries(Object.entries(template).map(([name, item]) => [name, fill(item)]));
  };
  return fill(source.body);
}

function bodyOf(source: SourceConfig, window: WindowRequest, position: Position, params: Params): HttpRequest['body'] {
  const { body, form } = source;
  if (form) {
    const lookup = lookupFor(source, window, position);
    const fields = Object.entries(form)
      .filter(([, template]) => !isEmptyCursor(template, lookup))
      .map(([name, template]) => [name, fillText(template, lookup)]);
    const text = new URLSearchParams({ ...Object.fromEntries(fields), ...params }).toString();
    return { contentType: 'application/x-www-form-urlencoded', text };
  }
  if (body === undefined) return undefined;
  const filled = fillJson(source, window, position);
  return { contentType: 'application/json', text: stringifyJson(isFields(filled) ? { ...filled, ...params } : filled) };
}

/** A `split_by` parameter goes into the body or form where that has a field of its name, and else into the URL. */
function placeParams({ body, form }: SourceConfig, params: Params = {}): { inBody: Params; inUrl: Params } {
  const fields = form ?? (isFields(body) ? body : {});
  const where = (inBody: boolean) =>
    Object.fromEntries(Object.entries(params).filter(([name]) => Object.hasOwn(fields, name) === inBody));
  return { inBody: where(true), inUrl: where(false) };
}

/** The request for one page. `before` is the page that led there. */
export function pageRequest(
  source: SourceConfig,
  window: WindowRequest,
  position: Position,
  before?: { readonly url: string; readonly isHtml: boolean },
): HttpRequest {
  const lookup = lookupFor(source, window, position);
  const { inBody, inUrl } = placeParams(source, window.params);
  const laterTemplate = before && source.pagination?.next_url_template;
  // A cursor in a URL without dates stands for the whole query, so the `split_by` parameters are left out.
  const url = laterTemplate
    ? fillUrl(
        laterTemplate,
        lookup,
        hasPlaceholder(laterTemplate, 'cursor') && !laterTemplate.includes('{from') ? {} : inUrl,
      )
    : fillUrl(source.url_template, lookup, inUrl);
  const request: HttpRequest = {
    url,
    method: source.method,
    body: bodyOf(source, window, position, inBody),
    retryTimeouts: window.retryTimeouts,
    render: source.render_mode === 'browser' ? { records: source.records && pathText(source.records) } : undefined,
  };
  if (!position.link || !before) return request;
  // An API's link to its own endpoint continues the same POST. Any other link is fetched as a browser would.
  const continues = !before.isHtml && new URL(position.link).pathname === new URL(url).pathname;
  return {
    ...request,
    ...(continues ? {} : { method: 'GET', body: undefined }),
    url: position.link,
    foundAt: before.url,
  };
}

export const countRequest = (source: SourceConfig, window: WindowRequest, template: string): HttpRequest => ({
  url: fillUrl(template, lookupFor(source, window, {}), window.params),
  method: 'GET',
  retryTimeouts: window.retryTimeouts,
});
