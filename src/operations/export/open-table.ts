import type { DatasetConfig } from '../../config/dataset.js';
import type { Database } from '../../store/db/database.js';
import { type Selection, showsTakeovers, snapshotVersions } from '../../store/queries/versions.js';
import type { Members } from './json-members.js';
import { recordShape } from './record-shape.js';
import type { Table } from './table.js';

export interface DatedRecord extends Members {
  /** Such as `2026-01`, where the selection is in order of month. */
  readonly month?: string;
}

export interface OpenTable extends Table {
  batches(): AsyncIterable<readonly DatedRecord[]>;
  /** More records are selected than the selection allows, and `batches` gives none. */
  readonly hasTooMany: boolean;
  /** Whether the dataset has any records, selected or not. */
  readonly hasRecords: boolean;
  /** The records are stored under other typed fields than the config has. */
  readonly awaitsRekey: boolean;
  /** How many selected records have no time, and came in a window that reaches beyond the range. */
  readonly undated: number;
  /** How many records there are, once `batches` has given them all. */
  total(): number;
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
  // A copy has every column from the start.
  const needs = selection.copyOrder ? { anyUnreadable: true, anyCopies: true } : (stored ?? {});
  const { leading, trailing, recordOf, namesOf } = recordShape(dataset, fields, selection.versions.kind, {
    ...needs,
    withTakeovers: showsTakeovers(dataset, selection),
  });
  let total = 0;
  return {
    leading,
    trailing,
    hasRecords: stored?.hasRecords ?? false,
    hasTooMany: stored?.hasTooMany ?? false,
    undated: stored?.undated ?? 0,
    awaitsRekey: typing(fields).join() !== typing(dataset.fields).join(),
    async *batches() {
      let count = 0;
      for await (const versions of snapshot?.batches() ?? []) {
        count += versions.length;
        yield versions.map((version) =>
          version.month ? { ...recordOf(version), month: version.month } : recordOf(version),
        );
      }
      total = count;
    },
    async *layouts() {
      for await (const versions of snapshot?.batches() ?? []) yield* new Set(versions.map(namesOf));
    },
    total: () => total,
    close: async () => snapshot?.close(),
  };
}
