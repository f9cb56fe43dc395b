import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { DatasetConfig } from '../../config/dataset.js';
import { backfill, phrase } from '../../core/command-line.js';
import type { Emit } from '../../core/events.js';
import type { Database } from '../../store/db/database.js';
import { type ExportFormat, formatOf } from './format.js';
import { type OpenTable, openTable } from './open-table.js';
import { nothingToReplaceWith, replacedBytes, type WriteChunk, writeWhole } from './output-file.js';
import { type SelectOptions, selectionOf } from './selection.js';
import type { ResetOutput } from './table.js';
import { WRITERS, writeTable } from './writers.js';
import { MOST_XLSX_ROWS, tooManyForExcel } from './xlsx.js';

export interface ExportRequest extends SelectOptions {
  readonly format?: ExportFormat | undefined;
  /** A file to write in place of `stdout`. */
  readonly out?: string | undefined;
}

export interface ExportContext {
  readonly now: number;
  readonly stdout: WriteChunk;
  readonly emit: Emit;
  readonly signal?: AbortSignal;
}

/** Refuses to replace a file with an empty export, unless the file is an empty export too. */
async function keepGoodFile(out: string, dataset: DatasetConfig, empty: Buffer): Promise<void> {
  const bytes = await replacedBytes(out);
  if (bytes === 0 || (bytes === empty.length && empty.equals(await readFile(out)))) return;
  throw nothingToReplaceWith(out, dataset.name);
}

export function warnOf(table: OpenTable, emit: Emit): void {
  if (table.undated > 0) {
    const message = `${table.undated} of these records have no readable time, and came in a window that reaches beyond this range. An export of the neighbouring range has them too.`;
    emit({ type: 'warning', code: 'undated_records', message });
  }
  if (table.awaitsRekey) {
    const message = 'the config has other `fields` than the records, which come as stored. ';
    emit({ type: 'warning', code: 'rekey_pending', message, remedy: phrase`Run ${backfill('rekey')}.` });
  }
}

/** Exports the selected records, and returns how many were written. */
export async function exportRecords(
  database: Database | null,
  dataset: DatasetConfig,
  options: ExportRequest,
  { now, stdout, emit, signal }: ExportContext,
): Promise<number> {
  const selection = selectionOf(dataset, options, now);
  const format = formatOf(options);
  const writeTo = async (write: WriteChunk, startOver?: ResetOutput) => {
    const table = await openTable(
      database,
      dataset,
      // Only a file of our own can start over, and no reader can hold that up.
      { ...selection, ...(format === 'xlsx' && { atMost: MOST_XLSX_ROWS }), isReadAtOnce: startOver !== undefined },
      signal,
    );
    try {
      if (table.hasTooMany) throw tooManyForExcel('Choose fewer with --from and --to, or export as CSV or Parquet.');
      warnOf(table, emit);
      if (table.hasRecords) await writeTable(table, format, write, startOver);
      else {
        // The other formats need some bytes even for no records.
        const empty = format === 'csv' || format === 'jsonl' ? Buffer.alloc(0) : await buffer(WRITERS[format](table));
        if (options.out !== undefined) await keepGoodFile(options.out, dataset, empty);
        emit({ type: 'log', level: 'info', message: `${dataset.name} has no records yet.` });
        if (empty.length > 0) await write(empty);
      }
      return table.total();
    } finally {
      await table.close();
    }
  };
  return options.out === undefined ? writeTo(stdout) : writeWhole(options.out, writeTo, { signal });
}
