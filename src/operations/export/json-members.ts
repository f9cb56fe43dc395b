import { memoize } from '../../core/memoize.js';
import { endOfString, endOfValue } from '../../records/scan-json.js';

const MOST_LAYOUTS = 1000;

/** An object's fields. The values stay JSON texts, each on one line, so that no number is rounded. */
export interface Members {
  /** Objects that have the same names mostly share this list. */
  readonly names: readonly string[];
  readonly values: readonly string[];
}

/**
 * Caches a function by the identity of a list of names. Repeating that work per record would take most of an export's
 * time.
 */
export function perLayout<T extends object>(make: (names: readonly string[]) => T): (names: readonly string[]) => T {
  const made = new WeakMap<readonly string[], T>();
  return (names) => {
    const known = made.get(names);
    if (known) return known;
    const result = make(names);
    made.set(names, result);
    return result;
  };
}

/** Decodes a JSON string. */
export const unquote = (json: string): string => (json.includes('\\') ? JSON.parse(json) : json.slice(1, -1));

/** A value as a table's cell holds it: a string without its quotes, anything else as JSON. */
export const plainText = (json: string): string => (json.startsWith('"') ? unquote(json) : json);

export const onOneLine = (json: string): string => json.replace(/[\r\n]\s*/g, '');

/** Cuts the text of a valid JSON list that has no white space between its items. */
export function itemsOf(list: string): string[] {
  const items: string[] = [];
  for (let start = 1; start < list.length - 1; ) {
    const end = endOfValue(list, start);
    items.push(list.slice(start, end));
    start = end + 1;
  }
  return items;
}

/** Cuts the texts of valid JSON objects into their members, one object after the other. */
export function createSplitter(): (objects: readonly string[]) => Members {
  const parseNames = memoize((list: string): string[] => JSON.parse(`[${list}]`), MOST_LAYOUTS);
  let last = { spelled: [] as string[], names: [] as string[] };
  return (objects) => {
    const spelled: string[] = [];
    const values: string[] = [];
    for (const object of objects) {
      const json = object.includes('\n') || object.includes('\r') ? onOneLine(object) : object;
      for (let start = json.indexOf('"'); start >= 0; ) {
        const nameEnd = endOfString(json, start) + 1;
        const valueStart = json.indexOf(':', nameEnd) + 1;
        const valueEnd = endOfValue(json, valueStart);
        spelled.push(json.slice(start, nameEnd));
        values.push(json.slice(valueStart, valueEnd).trim());
        start = json.indexOf('"', valueEnd);
      }
    }
    if (spelled.length !== last.spelled.length || spelled.some((name, index) => name !== last.spelled[index])) {
      last = { spelled, names: parseNames(spelled.join()) };
    }
    return { names: last.names, values };
  };
}

const prefixesOf = perLayout((names) => names.map((name, index) => `${index ? ',' : ''}${JSON.stringify(name)}:`));

export function objectText({ names, values }: Members): string {
  const prefixes = prefixesOf(names);
  let text = '{';
  for (let index = 0; index < values.length; index++) text += `${prefixes[index]}${values[index]}`;
  return `${text}}`;
}
