import type { SourceConfig } from '../../config/dataset.js';
import type { Entry } from '../../records/entry.js';
import { INDEX, KEY, TOP, UP } from '../../records/outside.js';
import { ITSELF, stepsOf } from '../../records/path.js';
import { above, childrenOf, itemsOf, type Place, placesAt } from '../../records/places.js';
import { type Fields, isFields, type Value } from '../../records/value.js';
import { rowsOfColumns, type WantedColumns } from './columns.js';
import type { Document, Quote, Tree } from './document.js';

/** How a source lays out its records, and what its config reads from them. */
export interface Shape {
  readonly name: NonNullable<SourceConfig['shape']>;
  readonly outsidePaths: readonly string[];
  readonly columns: WantedColumns;
  /** The config reads a record that is a single value, so a null under a name is a record too. */
  readonly readsItself: boolean;
  /** The position of the document's first record, which is not 0 in a later part of a file. */
  readonly firstIndex?: number;
}

/** A record, and the list or object that it is a part of. */
interface Found {
  readonly value: Value;
  readonly list: Place;
  readonly key: string | number;
  readonly index: number;
  readonly isDropped: boolean;
}

const isNested = (value: Value) => isFields(value) || Array.isArray(value);

function rowsAt(place: Place, path: string): Found[] {
  // After a final `*` or filter, a list is one record.
  const last = stepsOf(path).at(-1);
  const isRecord = !Array.isArray(place.value) || last?.index === '*' || Boolean(last?.filter && place.isItem);
  return (isRecord ? [place] : itemsOf(place)).flatMap(({ value, parent, key, isItem, isDropped }) => {
    const list = isItem && parent ? parent : place;
    return value === null ? [] : [{ value, list, key, index: typeof key === 'number' ? key : 0, isDropped }];
  });
}

function keyedAt(list: Place, { readsItself }: Shape): Found[] | undefined {
  if (!isFields(list.value)) return list.value === null ? [] : undefined;
  const { isDropped } = list;
  return childrenOf(list).flatMap(({ value, key }, index) => {
    if (value === null && !readsItself) return [];
    // A name may hold several records, as in { "2024-03-01": [{…}, {…}] }.
    if (!Array.isArray(value) || !value.every(isNested)) return [{ value, list, key, index, isDropped }];
    return value.map((item, position) => ({ value: item, list, key, index: position, isDropped }));
  });
}

function columnsAt(list: Place, { columns }: Shape, quote: Quote): Found[] | undefined {
  const { isDropped } = list;
  const rows = rowsOfColumns(list.value, columns, quote);
  return rows?.map((value, index) => ({ value, list, key: index, index, isDropped }));
}

function joinAll<T>(lists: readonly (readonly T[] | undefined)[]): T[] | undefined {
  return lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
}

function recordsAt({ root, path, emptyRecord, isRecordName }: Tree, shape: Shape, quote: Quote): Found[] | undefined {
  const places = placesAt(root, path, shape.name !== 'rows');
  if (shape.name === 'rows')
    return places?.flatMap((place) => rowsAt(place, path)).filter(({ value }) => value !== emptyRecord);
  // A list of such objects is read one object at a time.
  const holders = places?.flatMap((place) =>
    Array.isArray(place.value) && place.value.every(isFields) ? childrenOf(place) : [place],
  );
  const read = shape.name === 'keyed' ? keyedAt : columnsAt;
  const found =
    holders && joinAll(holders.filter(({ isDropped }) => !isDropped).map((holder) => read(holder, shape, quote)));
  return found?.filter(({ key }) => isRecordName?.(String(key)) ?? true);
}

/** What a path that starts with `../` leads to from a list. */
function valueAbove(list: Place, path: string, tree: Tree, shape: Shape): Value | undefined {
  let rest = path;
  let levels = 0;
  for (; rest.startsWith(UP); levels++) rest = rest.slice(UP.length);
  const isPosition = rest === KEY || rest === INDEX;
  const isLevel = (place: Place) =>
    isPosition ? place.isItem : (isFields(place.value) || place.isItem) && place.value !== place.parent?.value;
  // A position may be that of the list itself, as the date is in `rates.*`.
  let place: Place | undefined = list;
  if (isPosition && list.isItem) levels--;
  for (; place && levels > 0; levels--) place = above(place, isLevel);
  if (isPosition) return place?.key;
  const value = place && tree.at(place.value, rest);
  // The object of the columns holds lists too, and may hold a value for all of them.
  return value === undefined && shape.name === 'columns' ? tree.at(list.value, path.slice(UP.length)) : value;
}

function entriesIn(tree: Tree, shape: Shape, quote: Quote): Entry[] | undefined {
  // All records of a list share these values, so they are looked up once.
  let shared: { list?: Place; values: Map<string, Value | undefined> } = { values: new Map() };
  const outsideValue = ({ list, key, index }: Found, path: string) => {
    if (path === KEY || path === INDEX) return path === KEY ? key : index + (shape.firstIndex ?? 0);
    if (shared.list !== list) shared = { list, values: new Map() };
    if (!shared.values.has(path)) {
      const isFromTop = path.startsWith(TOP);
      shared.values.set(
        path,
        isFromTop ? tree.at(tree.root, path.slice(TOP.length)) : valueAbove(list, path, tree, shape),
      );
    }
    return shared.values.get(path);
  };
  return recordsAt(tree, shape, quote)?.map((found) => {
    const outside: Fields = {};
    for (const path of shape.outsidePaths) {
      const value = outsideValue(found, path);
      if (value !== undefined) outside[path] = value;
    }
    const entry = tree.entryOf(found.value, outside);
    return found.isDropped ? Object.assign(entry, { isFilteredOut: true }) : entry;
  });
}

/** The records at `path`. Undefined where the document has no such list, which is not the same as an empty one. */
export function shapedRecords(
  document: Document,
  path: string | undefined,
  shape: Shape,
  quote: Quote,
): Entry[] | undefined {
  const steps = stepsOf(path ?? ITSELF);
  const plain = shape.name === 'rows' ? document.records(path) : undefined;
  if (shape.name === 'rows') {
    const needsPlaces = plain
      ? shape.outsidePaths.length > 0 || steps.some(({ filter }) => filter)
      : steps.some(({ index }) => index === '*');
    if (!needsPlaces) return plain;
  }
  const trees = document.trees?.(path);
  return (trees && joinAll(trees.map((tree) => entriesIn(tree, shape, quote)))) ?? plain;
}
