import { LONGEST_NAME_BYTES } from '../../config/check-dataset.js';
import type { Entry } from '../../records/entry.js';
import { canonicalText } from '../../records/text.js';
import { isFields, type Value } from '../../records/value.js';
import { textOf } from '../../records/write-json.js';
import { XmlEntry } from '../../records/xml-entry.js';
import type { Document } from '../../source/decode/document.js';
import { treeOf } from './guess-list.js';
import { freeName, snakeCase } from './names.js';

/** A field of the dataset, and where a record has it. */
export interface Column {
  readonly name: string;
  readonly path: string;
}

const DEEPEST = 3;
const LOOKED_AT = 200;
const MOST_NESTED = 40;

/** Names of objects that only wrap a record. They are left out of column names. */
const WRAPPER = /^(?:_source|attributes|properties|fields|node|data|header|metadata|item|record|doc)$/;
/** What a search engine adds to a hit. */
const ABOUT_THE_SEARCH = /^_?(?:highlight|ranking|snippet|explanation)/i;

export const isScalar = (value: Value | undefined) => !Array.isArray(value) && !isFields(value);

/** A record's value as text. Empty where it has none. */
export function textAt(entry: Entry, path: string): string {
  const value = entry.at(path);
  return value === undefined || value === null ? '' : canonicalText(textOf(value));
}

/** A record's values in some columns as one text, by which records are compared. */
export const joinedValues = (entry: Entry, columns: readonly Column[]): string =>
  JSON.stringify(columns.map(({ path }) => textAt(entry, path)));

function visit(value: Value, keys: readonly string[], found: Map<string, readonly string[]>): void {
  if (isScalar(value)) found.set(keys.join('.'), keys);
  else if (keys.length >= DEEPEST || ABOUT_THE_SEARCH.test(keys[0] ?? '')) return;
  else if (isFields(value) || keys.length === 0) {
    for (const [key, item] of Object.entries(value ?? {})) visit(item, key === '#text' ? keys : [...keys, key], found);
  } else if (Array.isArray(value)) {
    // Fields as a list of { name, value } pairs.
    for (const pair of value.filter(isFields)) {
      const holder = 'value' in pair ? 'value' : 'values' in pair ? 'values.0' : undefined;
      if (holder && typeof pair.name === 'string' && /^[\w/ -]+$/.test(pair.name))
        found.set(`${keys.join('.')}[name=${pair.name}].${holder}`, ['attributes', pair.name]);
    }
  }
}

/** For rows that are lists: the names that the answer gives beside them. */
function headingsIn(document: Document, width: number): (string | undefined)[] {
  const tree = treeOf(document);
  const isHeadings = (value: Value): value is string[] =>
    Array.isArray(value) && value.length === width && value.every((item) => typeof item === 'string');
  return (isFields(tree) && Object.values(tree).find(isHeadings)) || [];
}

const isUsable = (name: string) =>
  name.trim() === name && !/^(?:|<<|__proto__)$|\p{C}/u.test(name) && Buffer.byteLength(name) <= LONGEST_NAME_BYTES;

/** The fields of JSON, XML or CSV records that hold one value. Nested ones get names of their own. */
export function columnsIn(entries: readonly Entry[], document: Document): Column[] {
  const looked = entries.slice(0, LOOKED_AT);
  const found = new Map<string, readonly string[]>();
  for (const entry of looked) {
    visit(entry instanceof XmlEntry ? entry.tree() : entry.raw(), [], found);
  }
  const first = looked[0]?.raw();
  const headings = Array.isArray(first) ? headingsIn(document, first.length) : null;
  const own = new Set(looked.flatMap((entry) => Object.keys(entry.fields())));
  const taken = new Set(own);
  const usable = [...found].filter(([path]) => path && looked.every((entry) => isScalar(entry.at(path))));
  const filledIn = (path: string) => looked.filter((entry) => textAt(entry, path)).length;
  const nested = usable
    .filter(([path, keys]) => keys.length > 1 && filledIn(path) > 0)
    .sort(([a, aKeys], [b, bKeys]) => aKeys.length - bKeys.length || filledIn(b) - filledIn(a))
    .slice(0, MOST_NESTED);
  return [...usable.filter(([, keys]) => keys.length === 1), ...nested].map(([path, keys]) => {
    if (keys.length === 1 && !headings && isUsable(path) && !path.startsWith('@')) return { name: path, path };
    const telling = keys.filter((key, at) => at === keys.length - 1 || !(WRAPPER.test(key) || own.size === 1));
    const spell = (words: readonly string[]) => snakeCase(words.join('_')).slice(0, 55) || 'field';
    const short = headings ? spell([headings[Number(path)] ?? `column_${Number(path) + 1}`]) : spell(telling);
    const name = freeName(taken.has(short) ? spell(keys) : short, (each) => taken.has(each));
    taken.add(name);
    return { name, path };
  });
}
