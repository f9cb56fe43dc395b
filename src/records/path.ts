import type { Path } from '../config/schema.js';
import { memoize } from '../core/memoize.js';
import { fieldOf, isFields, type Value } from './value.js';
import { textOf } from './write-json.js';

/** The path of the record or answer itself. */
export const ITSELF = '.';
/** Where an XML element that also has attributes or children keeps its text. */
export const XML_TEXT = '#text';

export interface PathStep {
  /** The names that start here, longest first, since a name may hold dots and brackets. */
  readonly names: readonly { readonly name: string; readonly next: number }[];
  readonly index: number | '*' | null;
  readonly filter: { readonly steps: readonly PathStep[]; readonly equals: string } | null;
}

/** JSONPath's `[?…]`, `==`, `!=`, `<=` and `>=`. Read as filters they would match nothing, and pass for an empty list. */
const OTHER_CONDITION = /^\[\s*(?:\?\s*[(@]|[^=]*(?:[!<>]=|==))/;

export const stepsOf = memoize(parsePath);

function parsePath(path: string): readonly PathStep[] {
  const tokens = [...path.matchAll(/\[[^\]]*\]|[^.[]+|\[/g)];
  return tokens.map(({ 0: token, index: start }, at) => {
    const [, index] = /^\[?(-?\d+|\*)\]?$/.exec(token) ?? [];
    const [, field, , equals = ''] = /^\[\s*([^=]+?)\s*=\s*(["']?)(.*?)\2\s*\]$/.exec(token) ?? [];
    const names = tokens.map((last, end) => ({ name: path.slice(start, last.index + last[0].length), next: end + 1 }));
    return {
      names: [{ name: path.slice(start), next: tokens.length }, ...names.slice(at).reverse()].filter(
        ({ name }, place, all) => name !== all[place - 1]?.name,
      ),
      index: index === undefined ? null : index === '*' ? index : Number(index),
      filter: field === undefined || OTHER_CONDITION.test(token) ? null : { steps: stepsOf(field), equals },
    };
  });
}

/**
 * Adds the values at a path to `found`. Returns false if the path does not exist; a path through an empty list does
 * exist.
 */
function walk(value: Value, steps: readonly PathStep[], at: number, everyMatch: boolean, found: Value[]): boolean {
  const step = steps[at];
  if (!step) return found.push(value) > 0;
  if (value === null) return false;
  if (isFields(value)) {
    for (const { name, next } of step.names) {
      const field = fieldOf(value, name);
      if (field !== undefined && walk(field, steps, next, everyMatch, found)) return true;
    }
  }
  const { index, filter } = step;
  if (index === null && !filter && !Array.isArray(value)) return false;
  let items = Array.isArray(value) ? value : [value];
  if (typeof index === 'number') {
    const item = items.at(index);
    return item !== undefined && walk(item, steps, at + 1, everyMatch, found);
  }
  if (filter) {
    items = items.filter((item) => matches(item, filter.steps, filter.equals));
    if (!everyMatch) items = items.slice(0, 1);
  }
  // A name applies to each item of a list, because XML spells a list of one like a single element.
  const next = index || filter ? at + 1 : at;
  let exists = items.length === 0;
  for (const item of items) exists = walk(item, steps, next, everyMatch, found) || exists;
  return exists;
}

export function matches(item: Value, steps: readonly PathStep[], equals: string): boolean {
  const found: Value[] = [];
  walk(item, steps, 0, true, found);
  return found.some((value) => textOf(isFields(value) ? (value[XML_TEXT] ?? value) : value) === equals);
}

/** The value at a path, or undefined if there is none. A path with `*` gives a list. */
export function valueAt(root: Value, path: string): Value | undefined {
  const steps = stepsOf(path);
  const found: Value[] = [];
  if (!walk(root, steps, 0, false, found)) return undefined;
  return found.length > 1 || steps.some(({ index }) => index === '*') ? found : found[0];
}

/** The items of the lists at a path, where one value counts as a list of one. A filter keeps all that match. */
export function itemsAt(root: Value, path: string): Value[] | undefined {
  const steps = stepsOf(path);
  const found: Value[] = [];
  if (!walk(root, steps, 0, true, found)) return undefined;
  // After a final `*`, lists are not flattened, because each is a record written as an array.
  const items = steps.at(-1)?.index === '*' ? found : found.flat();
  return items.filter((item) => item !== null);
}

/** Whether a path starts by choosing from a list, as `-1.id` does. */
export const startsWithIndex = (path: string): boolean => (stepsOf(path)[0]?.index ?? null) !== null;

/** Whether a path takes the last item of some list. */
export const takesLast = (path: string): boolean => stepsOf(path).some(({ index }) => index === -1);

export const pathText = (path: Path): string => (typeof path === 'string' ? path : path.path);

const regExpOf = memoize((pattern: string) => new RegExp(pattern));

/** What `read` finds at a path, or the first group of the path's pattern in its text. */
export function readPath(path: Path, read: (path: string) => Value | undefined): Value | undefined {
  if (typeof path === 'string') return read(path);
  const value = read(path.path);
  if (value === undefined || value === null) return value;
  const match = regExpOf(path.pattern).exec(textOf(value));
  return match ? (match[match.length > 1 ? 1 : 0] ?? null) : null;
}
