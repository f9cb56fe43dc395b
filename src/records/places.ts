import { matches, type PathStep, stepsOf } from './path.js';
import { fieldOf, isFields, type Value } from './value.js';

/** A value in an answer, and the way to it. */
export interface Place {
  readonly value: Value;
  readonly parent: Place | null;
  /** Its name or position in its parent. */
  readonly key: string | number;
  /** It is one of the several things that a step of the path went through. */
  readonly isItem: boolean;
  /** A filter in the path leaves it out. */
  readonly isDropped: boolean;
}

const below = (parent: Place, key: string | number, value: Value, isItem: boolean): Place => ({
  value,
  parent,
  key,
  isItem,
  isDropped: parent.isDropped,
});

/** The items of a list, or the values of an object. */
export function childrenOf(place: Place): Place[] {
  const { value } = place;
  const pairs = Array.isArray(value) ? [...value.entries()] : isFields(value) ? Object.entries(value) : [];
  return pairs.map(([key, item]) => below(place, key, item, true));
}

/** The items of a list, where one value counts as a list of one. */
export const itemsOf = (place: Place): Place[] =>
  Array.isArray(place.value) ? childrenOf(place) : [below(place, 0, place.value, true)];

function joined(lists: readonly (Place[] | undefined)[]): Place[] | undefined {
  return lists.length > 0 && lists.every((list) => !list) ? undefined : lists.flatMap((list) => list ?? []);
}

/**
 * The places at a path, or undefined if it does not exist. On an object, `*` means each of its values if
 * `prefersValues` is set, or if the path does not go on from the object itself.
 */
export function placesAt(root: Value, path: string, prefersValues = false): Place[] | undefined {
  const steps = stepsOf(path);

  function filtered(items: Place[], filter: NonNullable<PathStep['filter']>, next: number): Place[] | undefined {
    const found = items.map((item) => {
      const marked = matches(item.value, filter.steps, filter.equals) ? item : { ...item, isDropped: true };
      return { item: marked, isKept: marked === item, places: walk(marked, next) };
    });
    const kept = joined(found.filter(({ isKept }) => isKept).map(({ places }) => places));
    // A filter above a list chooses among lists, as in `tables[name=trades].rows`. The others are not this answer's rows.
    const choosesList = found.some(({ item, places }) =>
      places?.some((place) => place !== item && (place.isItem || Array.isArray(place.value))),
    );
    return !kept || choosesList ? kept : found.flatMap(({ item, isKept, places }) => places ?? (isKept ? [] : [item]));
  }

  function walk(place: Place, at: number): Place[] | undefined {
    const step = steps[at];
    const { value } = place;
    if (!step) return [place];
    if (value === null) return undefined;
    for (const { name, next } of step.names) {
      const field = isFields(value) ? fieldOf(value, name) : undefined;
      const found = field !== undefined && walk(below(place, name, field, false), next);
      if (found) return found;
    }
    const { index, filter } = step;
    const through = (items: Place[], next: number) => joined(items.map((item) => walk(item, next)));
    if (filter) return filtered(itemsOf(place), filter, at + 1);
    if (index === null) return Array.isArray(value) ? through(childrenOf(place), at) : undefined;
    if (index !== '*') {
      const item = itemsOf(place).at(index);
      return item && walk({ ...item, isItem: false }, at + 1);
    }
    if (!isFields(value)) return through(itemsOf(place), at + 1);
    return (prefersValues ? undefined : through(itemsOf(place), at + 1)) ?? through(childrenOf(place), at + 1);
  }

  return walk({ value: root, parent: null, key: 0, isItem: false, isDropped: false }, 0);
}

/** The nearest place above this one that passes a test. */
export function above(place: Place, test: (place: Place) => boolean): Place | undefined {
  let { parent } = place;
  while (parent && !test(parent)) parent = parent.parent;
  return parent ?? undefined;
}
