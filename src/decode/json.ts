import { DataEntry } from '../records/data-entry.js';
import { parseJson } from '../records/parse-json.js';
import { ITSELF, itemsAt, valueAt } from '../records/path.js';
import { isFields, type Value } from '../records/value.js';
import { type DecodeContext, type Document, noAnswer, type Quote } from './document.js';

export function readJson(text: string, place: string, quote: Quote): Value {
  try {
    return parseJson(text);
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

export function decodeJson(text: string, { quote }: DecodeContext): Document {
  const root = readJson(text, 'the answer', quote);
  return { format: 'json', text, at: (path) => valueAt(root, path), records: (path) => recordsIn(root, path) };
}
