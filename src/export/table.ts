import type { Field } from '../config/dataset.js';
import type { Members } from './json-members.js';

export interface Column {
  readonly name: string;
  /** Absent where the values are as the source gave them. */
  readonly type?: Field['type'];
}

/** The records of one snapshot, as the writers of all formats take them. */
export interface Table {
  /** The typed fields. Any others come between these and `trailing`. */
  readonly leading: readonly Column[];
  /** `_record_id` and the like. */
  readonly trailing: readonly Column[];
  /** Every call starts again from the first record. */
  batches(): AsyncIterable<readonly Members[]>;
}

export type Writer = (table: Table) => AsyncIterable<string | Uint8Array>;

/** Reads the whole table for its columns, since a field may first appear in the last record. */
export async function surveyColumns(table: Table, see?: (name: string, value: string) => void): Promise<Column[]> {
  const names = new Set<string>();
  for await (const batch of table.batches()) {
    for (const record of batch) {
      for (const name of record.keys()) names.add(name);
      if (see) for (const [name, value] of record) see(name, value);
    }
  }
  for (const { name } of [...table.leading, ...table.trailing]) names.delete(name);
  return [...table.leading, ...[...names].map((name) => ({ name })), ...table.trailing];
}
