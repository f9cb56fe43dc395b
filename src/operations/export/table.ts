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
  /** No record has a field that is not in those lists. */
  readonly hasNoOtherColumns?: boolean;
  /** Every call starts again from the first record. */
  batches(): AsyncIterable<readonly Members[]>;
}

export type Writer = (table: Table) => AsyncIterable<string | Uint8Array>;

/** Reads the whole table for its columns, since a field may first appear in the last record. */
export async function surveyColumns(table: Table, see?: (record: Members) => void): Promise<TableColumn[]> {
  if (table.hasNoOtherColumns && !see) return [...table.leading, ...table.trailing];
  const found = new Set<string>();
  const note = perLayout((names) => names.map((name) => found.add(name)));
  for await (const batch of table.batches()) {
    for (const record of batch) {
      note(record.names);
      see?.(record);
    }
  }
  for (const { name } of [...table.leading, ...table.trailing]) found.delete(name);
  return [...table.leading, ...[...found].map((name) => ({ name })), ...table.trailing];
}

/** Gives a record's value for each of the columns, which is null where it has no such field. */
export function valuesUnder(columns: readonly string[]): (record: Members) => string[] {
  const placesOf = perLayout((names) => columns.map((column) => names.indexOf(column)));
  return ({ names, values }) => placesOf(names).map((place) => (place < 0 ? 'null' : (values[place] ?? 'null')));
}
