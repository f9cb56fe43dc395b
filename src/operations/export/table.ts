import type { Field } from '../../config/dataset.js';
import { type Members, perLayout } from './json-members.js';

export interface TableColumn {
  readonly name: string;
  /** Absent where the values are as the source gave them. Only a query gives the last two. */
  readonly type?: Field['type'] | 'double' | 'local_timestamp';
  /** The decimal places that the config gives a number. */
  readonly scale?: number | undefined;
}

/** The records of one snapshot, as the writers of all formats take them. */
export interface Table {
  /** The typed fields. Any others come between these and `trailing`. */
  readonly leading: readonly TableColumn[];
  /** `_record_id` and the like. */
  readonly trailing: readonly TableColumn[];
  /** Lists of names, in the records' order, that have every field which is in neither of those. */
  layouts(): AsyncIterable<readonly string[]> | Iterable<readonly string[]>;
  /** Every call starts again from the first record. */
  batches(): AsyncIterable<readonly Members[]>;
}

export type Writer = (table: Table) => AsyncIterable<string | Uint8Array>;

async function* layoutsShownTo(see: (record: Members) => void, table: Table) {
  for await (const batch of table.batches()) {
    for (const record of batch) see(record);
    yield* new Set(batch.map(({ names }) => names));
  }
}

/** Reads the whole table for its columns, since a field may first appear in the last record. `see` gets each record. */
export async function surveyColumns(table: Table, see?: (record: Members) => void): Promise<TableColumn[]> {
  const found = new Set<string>();
  for await (const names of see ? layoutsShownTo(see, table) : table.layouts())
    for (const name of names) found.add(name);
  for (const { name } of [...table.leading, ...table.trailing]) found.delete(name);
  return [...table.leading, ...[...found].map((name) => ({ name })), ...table.trailing];
}

/** Gives a record's value for each of the columns, which is null where it has no such field. */
export function valuesUnder(columns: readonly string[]): (record: Members) => readonly string[] {
  const layoutOf = perLayout((names) => {
    const places = columns.map((column) => names.indexOf(column));
    return { places, isSame: names.length === places.length && places.every((place, index) => place === index) };
  });
  return ({ names, values }) => {
    const { isSame, places } = layoutOf(names);
    return isSame ? values : places.map((place) => (place < 0 ? 'null' : (values[place] ?? 'null')));
  };
}
