// What a `transform` is given, and the entry that is made of what it gives back.
import { numberOrDigits } from './decimal.js';
import type { Entry } from './entry.js';
import { HtmlEntry } from './html-entry.js';
import { isOutsidePath, withOutside } from './outside.js';
import { parseJson } from './parse-json.js';
import { entryOfValue } from './row-maker.js';
import { ExactNumber, type Fields, isFields, type Value } from './value.js';
import { XmlEntry } from './xml-entry.js';

export interface PlainRecord {
  /** A copy, in which a number that JavaScript would round is a string of its digits. */
  readonly value: unknown;
  /** Such a string becomes a number again where it is still under its name. */
  entryOf(output: unknown): Entry;
}

function recordIn(entry: Entry): Value {
  if (entry instanceof XmlEntry) return entry.fields();
  if (entry instanceof HtmlEntry) return { ...entry.fields(), ...(entry.raw() as Fields) };
  return entry.raw();
}

/** Copies a value. `leaf` is given each scalar with the name of the nearest field. */
function mapLeaves(value: Value, leaf: (value: Value, name: string) => Value, name = ''): Value {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, leaf, name));
  if (!isFields(value)) return leaf(value, name);
  return Object.fromEntries(Object.entries(value).map(([inner, item]) => [inner, mapLeaves(item, leaf, inner)]));
}

export function plainRecordOf(entry: Entry): PlainRecord {
  const longNumbers = new Map<string, Value>();
  const idOf = (name: string, digits: string) => `${digits} ${name}`;
  const record = recordIn(entry);
  // `map` still finds what lies outside the record, even if a new record is given back.
  const outside = Object.fromEntries(
    Object.entries(isFields(record) ? record : {}).filter(([name]) => isOutsidePath(name)),
  );
  const value = mapLeaves(record, (leaf, name) => {
    if (!(leaf instanceof ExactNumber)) return leaf;
    const plain = numberOrDigits(leaf.text);
    longNumbers.set(idOf(name, String(plain)), leaf);
    return plain;
  });
  const restore = (leaf: Value, name: string) =>
    (typeof leaf === 'string' && longNumbers.get(idOf(name, leaf))) || leaf;
  return {
    value,
    entryOf(output) {
      const made = parseJson(JSON.stringify(output, (_, item) => (typeof item === 'bigint' ? String(item) : item)));
      const exact = longNumbers.size > 0 ? mapLeaves(made, restore) : made;
      const whole = withOutside(exact, outside);
      return entryOfValue(isFields(whole) && isFields(exact) ? { ...whole, ...exact } : whole);
    },
  };
}
