import { csv } from './csv.js';
import type { BodyFormat, FormatName } from './document.js';
import { html } from './html.js';
import { json } from './json.js';
import { jsonl } from './jsonl.js';
import { parquet } from './parquet.js';
import { xlsx } from './xlsx.js';
import { xml } from './xml.js';

/** Labels are tried in this order, since `ndjson` also ends in `json`, and `xhtml+xml` in `xml`. */
export const FORMATS: Record<FormatName, BodyFormat> = {
  jsonl,
  json,
  csv,
  html,
  xml,
  xlsx,
  parquet,
};

/** Whether a document, or the format that a config states, is a web page. */
export const isWebPage = (holder: { readonly format?: FormatName | undefined } | undefined): boolean =>
  holder?.format !== undefined && FORMATS[holder.format].isWebPage === true;

const HTML_START = /^(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<(?:!doctype html|html|head|body)[\s>]/i;

const labelled = (label: string) =>
  (Object.keys(FORMATS) as FormatName[]).find((name) => FORMATS[name].label.test(label.toLowerCase()));

/** The binary format that the bytes are marked as. */
export const binaryFormatOf = (bytes: Buffer): FormatName | undefined =>
  (Object.keys(FORMATS) as FormatName[]).find((name) => FORMATS[name].binary?.isMarked(bytes));

export const isHtmlPage = (head: string): boolean => HTML_START.test(head);

/** Tells the format by the content type, else by the file's extension, else by how the text starts. */
export function formatOf(mediaType: string, fileName: string, head: string): FormatName {
  const named = labelled(mediaType) ?? labelled(/\.(\w+)(?:\.gz)?$/.exec(fileName)?.[1] ?? '');
  if (named && !FORMATS[named].isOftenMislabelled) return named;
  if (/^[[{]/.test(head)) return /^\{.*\}\s*[\r\n]\{/.test(head) ? 'jsonl' : 'json';
  if (isHtmlPage(head)) return 'html';
  if (head.startsWith('<?xml')) return 'xml';
  return named ?? (head.startsWith('<') ? 'xml' : 'csv');
}
