import { DataEntry } from '../../records/data-entry.js';
import { fromTop, withOutside } from '../../records/outside.js';
import { type ParsedJson, parseJsonWithTexts, spellNonFinite } from '../../records/parse-json.js';
import { ITSELF, itemsAt, valueAt } from '../../records/path.js';
import { fieldOf, isFields, type Value } from '../../records/value.js';
import { type BodyFormat, type DecodeContext, type Document, noAnswer, type Quote, type Tree } from './document.js';

function parse(text: string, place: string, quote: Quote): ParsedJson {
  try {
    return parseJsonWithTexts(text.includes('NaN') || text.includes('Infinity') ? spellNonFinite(text) : text);
  } catch (error) {
    // The parser's own message is left out, because it quotes a piece of the text that may be half a secret.
    if (error instanceof SyntaxError) throw noAnswer(`${place} is not JSON, or is cut off: ${quote(text)}`);
    throw error;
  }
}

export const readJson = (text: string, place: string, quote: Quote): Value => parse(text, place, quote).value;

/** A text or a number in place of the list, such as "try again later", is no list of records. */
export function recordsIn(root: Value, path = ITSELF): DataEntry[] | undefined {
  const list = valueAt(root, path);
  if (list !== undefined && list !== null && !Array.isArray(list) && !isFields(list)) return undefined;
  return itemsAt(root, path)?.map((item) => new DataEntry(item));
}

/**
 * The records with their own texts, which saves writing them again. A list that fields alone lead to is an outermost
 * one, so if it has as many objects as there are texts, the texts are theirs.
 */
function recordsWithTexts({ value, itemTexts }: ParsedJson, size: number, path = ITSELF): DataEntry[] | undefined {
  let list: Value | undefined = value;
  for (const name of path === ITSELF ? [] : path.split('.')) list = isFields(list) ? fieldOf(list, name) : undefined;
  if (!Array.isArray(list) || list !== valueAt(value, path)) return undefined;
  if (list.length !== itemTexts.length || !list.every(isFields)) return undefined;
  // A slice keeps its whole string in memory, so slices are used only if they are at least half of it.
  if (itemTexts.reduce((sum, text) => sum + (text?.length ?? 0), 0) < size / 2) return undefined;
  return list.map((item, index) => new DataEntry(item, itemTexts[index]));
}

export const treeOf = (root: Value, path = ITSELF): Tree => ({
  root,
  path: fromTop(root, path),
  at: valueAt,
  entryOf(value, outside) {
    // A record's own value wins, since some sources have fields named `$` or `$key`.
    const foreign = Object.entries(outside).filter(
      ([name]) => !isFields(value) || !name.startsWith('$') || valueAt(value, name) === undefined,
    );
    return new DataEntry(withOutside(value, Object.fromEntries(foreign)));
  },
});

export function decodeJson(text: string, { quote }: Pick<DecodeContext, 'quote'>, place = 'the answer'): Document {
  const parsed = parse(text, place, quote);
  return {
    format: 'json',
    text,
    at: (path) => valueAt(parsed.value, fromTop(parsed.value, path)),
    records(written = ITSELF) {
      const path = fromTop(parsed.value, written);
      return recordsWithTexts(parsed, text.length, path) ?? recordsIn(parsed.value, path);
    },
    trees: (path) => [treeOf(parsed.value, path)],
  };
}

export const json: BodyFormat = {
  label: /json$/,
  decode: decodeJson,
  isOftenMislabelled: true,
  // RFC 8259, 8.1 and 11.
  isAlwaysUtf8: true,
};
