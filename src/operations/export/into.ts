import type { DatasetConfig } from '../../config/dataset.js';
import { UsageError } from '../../core/errors.js';
import { type Database, isServerUrl } from '../../store/db/database.js';
import type { Selection } from '../../store/queries/versions.js';
import { withCopyTable } from '../../store/transfer/copy-table.js';
import type { CopyResult } from '../results.js';
import { type CopyColumn, markedColumns } from './copy-columns.js';
import { type ExportContext, warnOf } from './export.js';
import { updateFolder } from './into-folder.js';
import { updateTable } from './into-table.js';
import { columnsInFolder, refusing } from './month-files.js';
import { type OpenTable, openTable } from './open-table.js';
import { type SelectOptions, selectionOf } from './selection.js';

export interface CopyRequest extends Pick<SelectOptions, 'from' | 'to' | 'partition'> {
  readonly into: string;
  readonly table?: string | undefined;
}

/** Refuses what is neither a Postgres URL nor a folder. It never quotes the target, which may hold a password. */
export function checkTarget({ into, table }: CopyRequest): void {
  if (isServerUrl(into)) return;
  if (into.trim() === '' || /:\/\/|^\s*postgres(ql)?:|\b(host|dbname|password)=|:.*@/i.test(into))
    throw new UsageError('--into takes a folder on this machine, or a URL such as postgres://user@host:5432/name.');
  if (table !== undefined) throw new UsageError('--table goes with a Postgres URL in --into, and this is a folder.');
  if (/\.(csv|jsonl?|xlsx|duckdb|db|sqlite3?)$/i.test(into))
    throw new UsageError(
      `--into ${into}: it writes a folder of Parquet files. End the name in /, or use --out for one file.`,
    );
}

function spellSelection({ from, to, partition = [] }: CopyRequest): string {
  const partitions = [partition].flat().map((each) => `--partition ${each}`);
  return [from && `--from ${from}`, to && `--to ${to}`, ...partitions.sort()].filter(Boolean).join(' ');
}

/** Brings a table of another Postgres, or a folder of Parquet files, up to date with the current records. */
export async function exportInto(
  database: Database | null,
  dataset: DatasetConfig,
  request: CopyRequest,
  { now, emit, signal }: Omit<ExportContext, 'stdout'>,
): Promise<{ records: number; copy: CopyResult }> {
  const { into, table = `"${dataset.name}"` } = request;
  const selection = selectionOf(dataset, request, now);
  const subject = { dataset: dataset.name, selection: dataset.redact(spellSelection(request)) };

  async function copyBy(
    copyOrder: NonNullable<Selection['copyOrder']>,
    known: readonly CopyColumn[],
    update: (records: OpenTable) => Promise<CopyResult>,
  ) {
    const records = await openTable(database, dataset, { ...selection, copyOrder }, signal);
    try {
      if (!records.hasRecords && known.length > 0) {
        throw new UsageError(
          `The database has no records of the dataset ${dataset.name}, so the copy stays as it is. Check --database and --config.`,
        );
      }
      warnOf(records, emit);
      const copy = await update(records);
      return { records: records.total(), copy };
    } finally {
      await records.close();
    }
  }

  if (isServerUrl(into)) {
    return withCopyTable(into, table, (target) => {
      const known = target.existing ? markedColumns(target.existing.comment, subject, target.place, 'table') : [];
      return copyBy('id', known, (records) => updateTable(target, records, subject, known));
    });
  }
  const known = await columnsInFolder(into, subject);
  return copyBy('month', known, (records) => updateFolder(into, records, subject, known).catch(refusing(into)));
}
