// A source's partitions are every combination of one row from each of its lists.
import { hashOf } from '../core/hash.js';
import { ALL_TIME, hull, intersection, type Span } from '../core/span.js';
import type { Refuse } from './check-origin.js';
import type { Partition, PartitionList } from './dataset.js';
import type { Config, ParsedSource } from './schema.js';

export const MOST_PARTITIONS = 100_000;
export const TOO_MANY = 'more than 100,000 combinations. Divide them among datasets';
export const NO_LIFE: Span = { start: 0, end: 0 };

/** The values that one row of a list gives. */
export type PartitionRow = Omit<Partition, 'label'>;

/** Rows with equal values become one, which lives from the first start to the last end. */
export function distinctRows(rows: Iterable<PartitionRow>): PartitionRow[] {
  const byValues = new Map<string, PartitionRow>();
  for (const row of rows) {
    const key = JSON.stringify(row.values);
    const known = byValues.get(key);
    const lifetime = known?.lifetime && hull([known.lifetime, row.lifetime ?? ALL_TIME]);
    byValues.set(key, lifetime ? { ...known, lifetime } : (known ?? row));
  }
  return [...byValues.values()];
}

export const countCombinations = (lists: readonly (readonly PartitionRow[])[]): number =>
  lists.reduce((count, rows) => count * rows.length, 1);

function join(a: PartitionRow, b: PartitionRow): PartitionRow {
  const lifetime =
    a.lifetime && b.lifetime ? (intersection(a.lifetime, b.lifetime) ?? NO_LIFE) : (a.lifetime ?? b.lifetime);
  return {
    values: { ...a.values, ...b.values },
    ...((a.unquoted || b.unquoted) && { unquoted: { ...a.unquoted, ...b.unquoted } }),
    ...(lifetime && { lifetime }),
  };
}

export function combine(lists: readonly (readonly PartitionRow[])[], redact: (text: string) => string): Partition[] {
  const combinations = lists.reduce<PartitionRow[]>(
    (all, rows) => all.flatMap((others) => rows.map((row) => join(others, row))),
    [{ values: {} }],
  );
  return combinations.map((row) => {
    const named = Object.entries(row.values).sort(([a], [b]) => (a < b ? -1 : 1));
    const label = named.map(([name, value]) => (named.length > 1 ? `${name}=${value}` : value)).join(', ');
    const shown = redact(label);
    return {
      ...row,
      values: Object.fromEntries(named),
      label: named.length === 0 ? null : shown === label ? label : `${shown}#${hashOf(label).slice(0, 8)}`,
    };
  });
}

const byName = ({ partitions = {} }: ParsedSource) => Object.entries(partitions).sort(([a], [b]) => (a < b ? -1 : 1));

/** The lists that the config spells out. `written` is the source before its numbers and booleans became texts. */
export function writtenLists(parsed: ParsedSource, written: Config['sources'][number] | undefined): PartitionRow[][] {
  return byName(parsed).flatMap(([name, texts]) => {
    if (!Array.isArray(texts)) return [];
    const unquoted = new Map<string, number | boolean>();
    for (const each of [written?.partitions?.[name]].flat())
      if (typeof each === 'number' || typeof each === 'boolean') unquoted.set(String(each), each);
    const rowOf = (text: string): PartitionRow => {
      const value = unquoted.get(text);
      return { values: { [name]: text }, ...(value !== undefined && { unquoted: { [name]: value } }) };
    };
    return [[...new Set(texts)].map(rowOf)];
  });
}

/**
 * The lists that come from a dataset or a file. Names that take different fields of one list share its rows. Names
 * that take the same field are combined freely, as the two currencies of a pair are.
 */
export function listsFromData(parsed: ParsedSource, refuse: Refuse): PartitionList[] {
  const lists: { -readonly [K in keyof PartitionList]: PartitionList[K] }[] = [];
  for (const [name, from] of byName(parsed)) {
    if (Array.isArray(from)) continue;
    const { dataset, file, field = name } = from;
    const column = { name, field, isNamed: from.field !== undefined };
    const shared = lists.find(
      (list) => list.dataset === dataset && list.file === file && list.columns.every((each) => each.field !== field),
    );
    const list = shared ?? { dataset, file, columns: [], since: undefined, until: undefined };
    if (!shared) lists.push(list);
    list.columns = [...list.columns, column];
    for (const end of ['since', 'until'] as const) {
      if (list[end] && from[end] && list[end] !== from[end])
        refuse(['partitions', name, end], `the same row's \`${end}\` is \`${list[end]}\` already. Keep one`);
      list[end] ??= from[end];
    }
  }
  return lists;
}
