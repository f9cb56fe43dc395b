// Records that are no plain list: parallel lists, named records, lists inside a list, and CSV without a header.

import { greatest, group, range } from 'd3-array';
import type { Entry } from '../../records/entry.js';
import { KEY, UP } from '../../records/outside.js';
import { isFields, type Value } from '../../records/value.js';
import { textOf } from '../../records/write-json.js';
import { decode } from '../../source/decode/decode.js';
import type { Document } from '../../source/decode/document.js';
import { shapedRecords } from '../../source/decode/shapes.js';
import { type Column, isScalar } from './columns.js';
import { BESIDE_THE_RECORDS, guessList, treeOf } from './guess-list.js';
import { freeName, snakeCase } from './names.js';

export interface Layout {
  readonly records: string | undefined;
  readonly shape?: 'columns' | 'keyed';
  /** The paths of the parallel lists, or of the values that lie outside a record. */
  readonly paths: readonly string[];
  readonly csv?: { readonly columns: string[] };
}

type Candidate = Layout & { readonly size: number };

const DEEPEST = 6;

const isIdLike = (name: string) => /\d/.test(name) || /^[A-Z]{2,6}$/.test(name);

/** The paths at which `holds` is true, through objects and lists of one object. */
function pathsIn(value: Value, holds: (value: Value) => boolean, keys: readonly string[] = []): [string, Value][] {
  if (holds(value)) return [[keys.join('.'), value]];
  const leadsOn = isFields(value) || (Array.isArray(value) && value.length === 1);
  if (!leadsOn || keys.length >= DEEPEST) return [];
  return Object.entries(value).flatMap(([key, item]) => pathsIn(item, holds, [...keys, key]));
}

function asColumns(value: Value, records: string | undefined): Candidate[] {
  const isColumn = (item: Value) => Array.isArray(item) && item.length > 1 && item.every(isScalar);
  if (!isFields(value) || !Object.values(value).some(isColumn)) return [];
  const byLength = group(pathsIn(value, isColumn), ([, cells]) => (cells as Value[]).length);
  const [size = 0, columns = []] = greatest(byLength, ([length, lists]) => length * (lists.length - 1)) ?? [];
  return columns.length > 1 ? [{ records, shape: 'columns', paths: columns.map(([path]) => path), size }] : [];
}

function asKeyed(value: Value, records: string | undefined): Candidate[] {
  const entries = isFields(value) ? Object.entries(value) : [];
  const isAlike = (test: (item: Value) => boolean) => entries.every(([, item]) => item === null || test(item));
  const isDated = entries.every(([name]) => /^\d{4}/.test(name));
  const holdsRecords = isAlike(isFields) || (isDated && (isAlike(isScalar) || isAlike(Array.isArray)));
  if (entries.length < (isDated ? 1 : 3) || !holdsRecords || !entries.every(([name]) => isIdLike(name))) return [];
  const size = entries.flatMap(([, item]) => (Array.isArray(item) && !item.every(isScalar) ? item : [0])).length;
  return [{ records, shape: 'keyed', paths: [KEY], size }];
}

/** Series: objects that have no identity or time of their own, and hold labels and one long list. */
function asSeries(value: Value, records: string | undefined): Candidate[] {
  if (!Array.isArray(value) || !value.every(isFields)) return [];
  const [first = {}] = value;
  return Object.keys(first).flatMap((name) => {
    const lists = value.map((series) => series[name]);
    if (!lists.every((list) => Array.isArray(list))) return [];
    const rows = lists.flat();
    const isDated = (row: Value) =>
      !isScalar(row) && Object.values(row ?? {}).some((cell) => /^(?:\d{4}-\d\d|1\d{9})/.test(textOf(cell)));
    const labels = value.flatMap((series) =>
      pathsIn({ ...series, [name]: [] }, isScalar).filter(([, label]) => label !== null),
    );
    const hasOwnTime = labels.some(([, label]) => /^\d{4}-\d\d-\d\d/.test(textOf(label)));
    if (rows.length < 3 * value.length || hasOwnTime || !rows.every(isDated)) return [];
    const paths = [...new Set(labels.map(([path]) => `${UP}${path}`))];
    return [{ records: [records, '*', name].filter(Boolean).join('.'), paths, size: rows.length }];
  });
}

function candidatesIn(value: Value, keys: readonly string[]): Candidate[] {
  if (keys.length > DEEPEST || BESIDE_THE_RECORDS.test(snakeCase(keys.at(-1) ?? ''))) return [];
  const records = keys.join('.') || undefined;
  const own = [asKeyed, asColumns, asSeries].flatMap((read) => read(value, records));
  const leadsOn = isFields(value) || (Array.isArray(value) && value.length === 1);
  if (!leadsOn) return own;
  return [...own, ...Object.entries(value).flatMap(([key, item]) => candidatesIn(item, [...keys, key]))];
}

const kindOf = (cell: string) =>
  /^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}/.test(cell) ? 'date' : /^-?[\d.,]+$/.test(cell) ? 'number' : 'text';

/** A first row is no header if it has dates or numbers where the other rows do. Years may be headings. */
function withoutHeader(document: Document): Layout | null {
  const [first] = document.records(undefined) ?? [];
  const cells = Object.entries(first?.fields() ?? {});
  const isAlike = cells.every(([name, cell]) => !name || !textOf(cell) || kindOf(name) === kindOf(textOf(cell)));
  if (!isAlike || !cells.some(([name]) => kindOf(name) !== 'text' && !/^(?:19|20)\d\d$/.test(name))) return null;
  const columns = range(cells.length).map((index) => `column_${index + 1}`);
  return { records: undefined, paths: [], csv: { columns } };
}

/** Null where the records are a plain list, or none can be found. */
export function guessLayout(document: Document): Layout | null {
  if (document.format === 'csv') return withoutHeader(document);
  const tree = document.format === 'json' ? treeOf(document) : undefined;
  const best = tree === undefined ? undefined : greatest(candidatesIn(tree, []), ({ size }) => size);
  if (!best) return null;
  const list = guessList(document);
  const listed = list ? (document.records(list.value)?.length ?? 0) : 0;
  // A plain list of two or more stands, unless it is only a part of what was found.
  const isPart = [list?.value ?? '', best.records ?? ''].some((path, at, both) => both[1 - at]?.startsWith(path));
  return best.size > listed && (listed < 2 || isPart || best.size > 4 * listed) ? best : null;
}

/** The document, with its records as a run reads them under this layout. */
export function inLayout(document: Document, { shape, paths, csv }: Layout, url: string): Document {
  const quote = () => '…';
  if (csv) return document.format === 'csv' ? decode(document, { url, quote, columns: [], csv }) : document;
  const isColumns = shape === 'columns';
  const reading = {
    name: shape ?? 'rows',
    outsidePaths: isColumns ? [] : paths,
    columns: { fields: isColumns ? [{ paths, isRequired: false }] : [], takesAll: false },
    readsItself: false,
  } as const;
  const records = (path: string | undefined): Entry[] | undefined => shapedRecords(document, path, reading, quote);
  return Object.assign(Object.create(document), { records });
}

/** Gives names to the columns whose paths make none, such as `$key` and `../labels.host`. */
export function nameColumns(columns: readonly Column[]): Column[] {
  const taken = new Set(columns.map(({ name }) => name));
  return columns.map(({ name, path }) => {
    if (!/^[$\d]|\./.test(name)) return { name, path };
    const word = /^\d+$/.test(path) ? `column_${Number(path) + 1}` : snakeCase(path.split('.').at(-1) ?? '');
    const free = freeName(word || 'value', (each) => taken.has(each));
    taken.add(free);
    return { name: free, path };
  });
}
