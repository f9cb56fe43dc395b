import type { SourceConfig } from '../config/dataset.js';
import { pathText } from '../records/path.js';
import { isFields } from '../records/value.js';
import { stringifyJson, textOf } from '../records/write-json.js';
import type { HttpRequest } from './http/client.js';
import type { Position } from './paginate/pattern.js';
import type { WindowRequest } from './source.js';
import { fillText, fillUrl, type Lookup, spellBound } from './template.js';

type Params = Readonly<Record<string, string>>;

function lookupFor(source: SourceConfig, { span, partition }: WindowRequest, { n, cursor = '' }: Position): Lookup {
  return (name, format) => {
    if (name === 'from' || name === 'to') return span ? spellBound(source, span, name, format) : undefined;
    if (format !== undefined) return undefined;
    if (name === 'n') return String(n ?? source.pagination?.start ?? 1);
    if (name === 'cursor') return typeof cursor === 'object' ? stringifyJson(cursor) : textOf(cursor);
    return Object.hasOwn(partition.values, name) ? partition.values[name] : undefined;
  };
}

function fillJson(template: unknown, lookup: Lookup, position: Position): unknown {
  if (template === '{n}') return Number(lookup('n', undefined));
  if (template === '{cursor}') {
    const { cursor } = position;
    return Array.isArray(cursor) || isFields(cursor) ? cursor : lookup('cursor', undefined) || null;
  }
  if (typeof template === 'string') return fillText(template, lookup);
  if (Array.isArray(template)) return template.map((item) => fillJson(item, lookup, position));
  if (!isFields(template)) return template;
  return Object.fromEntries(Object.entries(template).map(([name, item]) => [name, fillJson(item, lookup, position)]));
}

function bodyOf({ body, form }: SourceConfig, lookup: Lookup, position: Position, params: Params): HttpRequest['body'] {
  if (form) {
    const fields = Object.entries(form)
      .filter(([, template]) => template !== '{cursor}' || lookup('cursor', undefined))
      .map(([name, template]) => [name, fillText(template, lookup)]);
    const text = new URLSearchParams({ ...Object.fromEntries(fields), ...params }).toString();
    return { contentType: 'application/x-www-form-urlencoded', text };
  }
  if (body === undefined) return undefined;
  const filled = fillJson(body, lookup, position);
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
        laterTemplate.includes('{cursor}') && !laterTemplate.includes('{from') ? {} : inUrl,
      )
    : fillUrl(source.url_template, lookup, inUrl);
  const request: HttpRequest = {
    url,
    method: source.method,
    body: bodyOf(source, lookup, position, inBody),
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
