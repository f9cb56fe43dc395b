import type { DatasetConfig } from '../../config/dataset.js';
import type { Database } from '../../store/db/database.js';
import { type Selection, snapshotVersions } from '../../store/queries/versions.js';
import { recordShape } from './record-shape.js';
import type { Table } from './table.js';

export interface OpenTable extends Table {
  /** Whether the dataset has any records, selected or not. */
  readonly hasRecords: boolean;
  /** The records are stored under other typed fields than the config has. */
  readonly awaitsRekey: boolean;
  /** How many selected records have no time, and came in a window that reaches beyond the range. */
  readonly undated: number;
  /** How many records the latest call of `batches` gave. */
  count(): number;
  close(): Promise<void>;
}

/** Opens a snapshot of the selected records. `database` is null if it has not been created. */
export async function openTable(
  database: Database | null,
  dataset: DatasetConfig,
  selection: Selection,
  signal?: AbortSignal,
): Promise<OpenTable> {
  const [stored, snapshot] = database ? await snapshotVersions(database, dataset, selection, signal) : [];
  const fields = stored?.fields ?? dataset.fields;
  const typing = (list: typeof fields) => list.flatMap(({ name, type }) => (type ? `${name}:${type}` : [])).sort();
  const { leading, trailing, recordOf } = recordShape(dataset, fields, selection.versions.kind, stored ?? {});
  let count = 0;
  return {
    leading,
    trailing,
    hasRecords: stored?.hasRecords ?? false,
    undated: stored?.undated ?? 0,
    awaitsRekey: typing(fields).join() !== typing(dataset.fields).join(),
    async *batches() {
      count = 0;
      for await (const versions of snapshot?.batches() ?? []) {
        count += versions.length;
        yield versions.map(recordOf);
      }
    },
    count: () => count,
    close: async () => snapshot?.close(),
  };
}
