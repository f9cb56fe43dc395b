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

export type Chunks = AsyncGenerator<string | Uint8Array, void>;
/** Discards all that has been written. */
export type ResetOutput = () => Promise<void>;
export type Writer = (table: Table, startOver?: ResetOutput) => Chunks;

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
