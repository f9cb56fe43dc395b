import type { Format } from './document.js';

const BY_LABEL: readonly (readonly [RegExp, Format])[] = [
  [/ndjson|jsonl|json-?lines|x-ldjson/, 'jsonl'],
  [/json$/, 'json'],
  [/csv$|tsv$|separated-values/, 'csv'],
  [/html?(?:\+xml)?$/, 'html'],
  [/xml$|rss$|atom$/, 'xml'],
];

const HTML_START = /^(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<(?:!doctype html|html|head|body)[\s>]/i;

const labelled = (label: string) => BY_LABEL.find(([pattern]) => pattern.test(label.toLowerCase()))?.[1];

export const isHtmlPage = (head: string): boolean => HTML_START.test(head);

/**
 * By the content type, else by the file's extension, else by how the text starts. Servers call JSON and XML `text/html`
 * often enough that the start overrules that type.
 */
export function formatOf(mediaType: string, fileName: string, head: string): Format {
  const named = labelled(mediaType) ?? labelled(/\.(\w+)(?:\.gz)?$/.exec(fileName)?.[1] ?? '');
  if (named === 'jsonl' || named === 'csv') return named;
  if (/^[[{]/.test(head)) return /^\{.*\}\s*[\r\n]\{/.test(head) ? 'jsonl' : 'json';
  if (isHtmlPage(head)) return 'html';
  if (head.startsWith('<?xml')) return 'xml';
  return named ?? (head.startsWith('<') ? 'xml' : 'csv');
}
