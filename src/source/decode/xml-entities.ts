import { Failure } from '../../core/failure.js';

/** Entities may add this many characters to a document, or ten times its length if that is more. */
const LEAST_ALLOWANCE = 1_000_000;
const GROWTH = 10;
const DEEPEST = 16;

const NAME = String.raw`[\p{L}_][\p{L}\d_.:-]*`;
const LITERAL = String.raw`<!\[CDATA\[.*?(?:\]\]>|$)|<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)`;
const DECLARATION = String.raw`<!ENTITY\s+(${NAME})\s+("[^"]*"|'[^']*')`;
const REFERENCE = String.raw`&(?:(${NAME}|#\w+);)?`;
const TOKEN = new RegExp(`${LITERAL}|${DECLARATION}|${REFERENCE}`, 'gsu');
const PREDEFINED = new Set(['amp', 'lt', 'gt', 'quot', 'apos']);

/** What a declared value stands for (XML 1.0, 4.5). Quotes in plain text are escaped, as it may land in an attribute. */
function replacementOf(literal: string): string {
  const text = literal.slice(1, -1).replace(/&#(?:0*38|x0*26);/g, '&');
  return text.includes('<') ? text : text.replaceAll('"', '&quot;').replaceAll("'", '&apos;');
}

/**
 * Expands the entities that a document declares with a value, and escapes each `&` that starts no whole reference.
 * The parser would take everything up to the next semicolon for its name, other records included.
 */
export function expandEntities(document: string): string {
  if (!document.includes('&')) return document;
  const declared = new Map<string, string>();
  const limit = Math.max(LEAST_ALLOWANCE, document.length * GROWTH);
  let added = 0;
  const expand = (text: string, depth: number): string =>
    text.replace(TOKEN, (token, name?: string, literal?: string, reference?: string) => {
      if (name && literal && !PREDEFINED.has(name) && !declared.has(name)) declared.set(name, replacementOf(literal));
      if (token === '&') return '&amp;';
      const value = reference && declared.get(reference);
      if (value === undefined) return token;
      added += value.length;
      if (added > limit || depth >= DEEPEST) {
        throw new Failure('failed', `the XML's entities expand beyond ${limit} characters or ${DEEPEST} levels`);
      }
      return expand(value, depth + 1);
    });
  return expand(document, 0);
}
