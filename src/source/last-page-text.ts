import { escapeRegExp } from '../config/secrets.js';
import { ITSELF } from '../records/path.js';
import { canonicalText } from '../records/text.js';
import type { Document } from './decode/document.js';
import { isWebPage } from './decode/formats.js';

/** A `last_page_text` with one of these characters is itself markup or code. */
const CODE = /[<=]/;
const SCRIPTS = /<(script|style)\b.*?(?:<\/\1|$)/gis;

/** Matches whole words only: `last` is not in `last-chance` or `elastic`. */
const wholeWords = (words: string) => new RegExp(`(?<![\\p{L}\\d_-])${escapeRegExp(words)}(?![\\p{L}\\d_-])`, 'u');

/**
 * Where a page has `last_page_text`. `markup` means in its HTML but not in what it shows, as in a class name. Every page's
 * scripts may hold the words that only the last one shows, so they do not count.
 */
export function findLastPageText(text: string | undefined, document: Document): 'text' | 'markup' | null {
  const sought = canonicalText(text ?? '');
  if (!sought) return null;
  if (!isWebPage(document)) return canonicalText(document.text).includes(sought) ? 'text' : null;
  if (canonicalText(String(document.at(ITSELF))).includes(sought)) return 'text';
  if (CODE.test(sought)) return canonicalText(document.text).includes(sought) ? 'text' : null;
  const markup = canonicalText(document.text.replace(SCRIPTS, ''));
  return wholeWords(sought).test(markup) ? 'markup' : null;
}
