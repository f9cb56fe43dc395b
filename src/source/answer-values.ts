import LinkHeader from 'http-link-header';
import type { DatasetConfig, Pagination, SourceConfig } from '../config/dataset.js';
import type { Path } from '../config/schema.js';
import { canonicalDecimal } from '../records/decimal.js';
import { readBoolean } from '../records/field-value.js';
import { readPath } from '../records/path.js';
import { canonicalText, excerpt } from '../records/text.js';
import { isBlank, type Value } from '../records/value.js';
import { textOf } from '../records/write-json.js';
import { type Document, noAnswer, type Quote } from './decode/document.js';
import { isWebPage } from './decode/formats.js';
import type { HttpAnswer } from './http/client.js';
import { patternOf } from './paginate/patterns.js';

const HEADER = /^header:\s*(.+)$/i;
/** A count with marks between groups of digits. A count has no fraction, so no mark is a decimal point. */
const GROUPED_COUNT = /^[1-9]\d{0,2}(?:[., '’]\d{2,3})*[., '’]\d{3}$/;
/** How much of a text is redacted: enough to hold any secret that starts in the part that is shown. */
const REDACTED_LENGTH = 1 << 16;

/** Under `redact` nothing is quoted, since no path can find the values in a text that is not a record. */
export const quoteFor =
  ({ redact, sources }: DatasetConfig): Quote =>
  (text) =>
    text && sources.some((source) => source.redact)
      ? '[not quoted, because of `redact`]'
      : excerpt(redact(text.slice(0, REDACTED_LENGTH)));

/** What a path, or `header:NAME`, leads to in an answer. */
export type Find = (path: Path) => Value | undefined;

export const finderOf =
  ({ headers }: HttpAnswer, document: Pick<Document, 'at'> | undefined): Find =>
  (path) =>
    readPath(path, (text) => {
      const name = HEADER.exec(text)?.[1]?.toLowerCase();
      return name === undefined ? document?.at(text) : headers[name];
    });

export function countIn(value: Value | undefined): number | null {
  if (value === undefined) return null;
  const text = canonicalText(textOf(value));
  const digits = canonicalDecimal(GROUPED_COUNT.test(text) ? text.replace(/\D/g, '') : text);
  return digits !== null && /^\d{1,15}$/.test(digits) ? Number(digits) : null;
}

/** Reads a word for true or false. Any other value is true unless it is blank. Undefined if there is no value. */
export function flagIn(value: Value | undefined): boolean | undefined {
  if (value === undefined) return undefined;
  return value !== null && !isBlank(value) && (readBoolean(textOf(value).trim()) ?? true);
}

/** The text at the first `error` path that has any. `false`, `0` and an empty value say that there is none. */
export function errorIn({ error }: SourceConfig, find: Find, document: Document | undefined): string | null {
  for (const path of [error ?? []].flat()) {
    // <error code="badToken"/> has no text.
    const value = find(path) || (typeof path === 'string' && document?.elementAt?.(path));
    if (value && flagIn(value)) return textOf(value);
  }
  return null;
}

function cutBy(sign: Path | { path: Path; less_than: Path }, find: Find): string | null {
  if (typeof sign === 'string' || !('less_than' in sign))
    return flagIn(find(sign)) ? 'the answer says that it is cut' : null;
  const [given, due] = [countIn(find(sign.path)), countIn(find(sign.less_than))];
  return given !== null && due !== null && given < due ? `the answer says that it holds ${given} of ${due} rows` : null;
}

/** Why the answer says that it is short. */
export const cutIn = ({ cut }: SourceConfig, find: Find): string | null =>
  [cut ?? []]
    .flat()
    .map((sign) => cutBy(sign, find))
    .find(Boolean) ?? null;

/** The `rel="next"` of the Link header. */
export function headerLinkIn(find: Find): string | undefined {
  try {
    return LinkHeader.parse(String(find('header:link') ?? '')).rel('next')[0]?.uri;
  } catch {
    throw noAnswer('the Link header cannot be read');
  }
}

/** The cursor or link to the next page. */
export function nextIn(pagination: Pagination | null, find: Find): Value | undefined {
  if (!pagination || !patternOf(pagination).follows) return undefined;
  const { next = 'header:link' } = pagination;
  const value = typeof next === 'string' && /^header:\s*link$/i.test(next) ? headerLinkIn(find) : find(next);
  return value === false || isBlank(value) ? undefined : value;
}

export function hasNextIn(
  pagination: Pagination | null,
  find: Find,
  document: Document | undefined,
): boolean | undefined {
  const value = pagination?.has_next ? find(pagination.has_next) : undefined;
  // A Next button that is only an icon has no text, and does not say no.
  return value === '' && isWebPage(document) ? undefined : flagIn(value);
}
