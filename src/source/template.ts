import { DateTime } from 'luxon';
import type { SourceConfig } from '../config/dataset.js';
import { BUILT_IN, baseName, PLACEHOLDER_OR_ESCAPE } from '../config/placeholders.js';
import { SECOND } from '../core/duration.js';
import { memoize } from '../core/memoize.js';
import type { Span } from '../core/span.js';
import { storableText } from '../records/text.js';

/** The text for `{name}` or `{name:format}`. Undefined leaves the braces as they are. */
export type Lookup = (name: string, format: string | undefined) => string | undefined;

/** By zone, format and instant. The partitions of a source are mostly asked for the same bounds. */
const spellerOf = memoize((zone: string) =>
  memoize((format: string) =>
    memoize((instant: number) => DateTime.fromMillis(instant, { zone, locale: 'en-US' }).toFormat(format), 1000),
  ),
);

/** `{from}` or `{to}`, such that the source's own reading of it gives exactly the span. */
export function spellBound(
  source: SourceConfig,
  span: Span,
  name: 'from' | 'to',
  format = source.window.format,
): string {
  const { start, end } = source.window;
  const instant = name === 'from' ? span.start - Number(start === 'exclusive') : span.end - Number(end === 'inclusive');
  if (format === 'unix') return String(Math.floor(instant / SECOND));
  if (format === 'unix_ms') return String(instant);
  if (format === 'unix_us') {
    const isLastOfMillisecond = name === 'from' ? start === 'exclusive' : end === 'inclusive';
    return String(BigInt(instant) * 1000n + (isLastOfMillisecond ? 999n : 0n));
  }
  if (format === 'iso') return new Date(instant).toISOString();
  return spellerOf(source.timezone)(format)(instant);
}

const percentEncode = (text: string): string => encodeURIComponent(storableText(text));

export const fillText = (template: string, lookup: Lookup): string =>
  template.replace(PLACEHOLDER_OR_ESCAPE, (whole, name?: string, format?: string, escaped = '') => {
    if (name) return lookup(name, format) ?? whole;
    return BUILT_IN.includes(baseName(escaped)) || lookup(escaped, undefined) !== undefined ? `{${escaped}}` : whole;
  });

/** Whether a value is only `{cursor}` or a part of it, and that is empty, as on a first page. */
export const isEmptyCursor = (template: string, lookup: Lookup): boolean =>
  /^\{cursor(?:\.[^{}]+)?\}$/.test(template) && !lookup(template.slice(1, -1), undefined);

/** Works on the text, so that the parameters that the user wrote are sent as they are written. */
export function fillUrl(template: string, lookup: Lookup, params: Readonly<Record<string, string>> = {}): string {
  const [, path = '', query] = /^([^?#]*)(?:\?([^#]*))?/.exec(template) ?? [];
  const encoded: Lookup = (name, format) => {
    const value = lookup(name, format);
    return value && percentEncode(value);
  };
  // In a path, the slashes of yyyy/MM/dd are folders.
  const inPath: Lookup = (name, format) =>
    name === 'from' || name === 'to' ? encoded(name, format)?.replaceAll('%2F', '/') : encoded(name, format);
  const isReplaced = (pair: string) => Object.keys(params).some((name) => new URLSearchParams(pair).has(name));
  const isLeftOut = (pair: string) =>
    isReplaced(pair) || (pair.includes('=') && isEmptyCursor(pair.replace(/^[^=]*=/, ''), lookup));
  const pairs = [
    ...(query?.split('&') ?? []).filter((pair) => !isLeftOut(pair)).map((pair) => fillText(pair, encoded)),
    ...Object.entries(params).map((pair) => pair.map(percentEncode).join('=')),
  ];
  const fragment = fillText(/#.*/.exec(template)?.[0] ?? '', encoded);
  return fillText(path, inPath) + (pairs.length > 0 ? `?${pairs.join('&')}` : '') + fragment;
}
