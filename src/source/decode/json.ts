import { DataEntry } from '../../records/data-entry.js';
import { fromTop, withOutside } from '../../records/outside.js';
import { parseJson, spellNonFinite } from '../../records/parse-json.js';
import { ITSELF, itemsAt, valueAt } from '../../records/path.js';
import { isFields, type Value } from '../../records/value.js';
import { type BodyFormat, type DecodeContext, type Document, noAnswer, type Quote, type Tree } from './document.js';
import { readPlainList } from './json-plain-list.js';

export function readJson(text: string, place: string, quote: Quote): Value {
  try {
    return parseJson(text.includes('NaN') || text.includes('Infinity') ? spellNonFinite(text) : text);
  } catch (error) {
    // The parser's own message is left out, because it quotes a piece of the text that may be half a secret.
    if (error instanceof SyntaxError) throw noAnswer(`${place} is not JSON, or is cut off: ${quote(text)}`);
    throw error;
  }
}

/** A text or a number in place of the list, such as "try again later", is no list of records. */
export function recordsIn(root: Value, path = ITSELF): DataEntry[] | undefined {
  const list = valueAt(root, path);
  if (list !== undefined && list !== null && !Array.isArray(list) && !isFields(list)) return undefined;
  return itemsAt(root, path)?.map((item) => new DataEntry(item));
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
  const plain = readPlainList(text);
  const parsed = plain ? null : readJson(text, place, quote);
  const root = plain?.root ?? (() => parsed);
  return {
    format: 'json',
    text,
    at: (path) => valueAt(root(), fromTop(root(), path)),
    records: (path = ITSELF) => (path === plain?.path ? plain.entries : recordsIn(root(), fromTop(root(), path))),
    trees: (path) => [treeOf(root(), path)],
  };
}

export const json: BodyFormat = {
  label: /json$/,
  decode: decodeJson,
  isOftenMislabelled: true,
  // RFC 8259, 8.1 and 11.
  isAlwaysUtf8: true,
};
