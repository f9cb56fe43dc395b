import { extname } from 'node:path';
import type { Dataset } from '../config/dataset.js';
import { UsageError } from '../model/errors.js';
import type { Emit } from '../model/events.js';
import type { Database } from '../store/database.js';
import { openTable } from './open-table.js';
import { type Write, writeWhole } from './output-file.js';
import { type SelectOptions, selectionOf } from './selection.js';
import type { Writer } from './table.js';

export type Format = 'csv' | 'jsonl' | 'parquet';

const WRITERS: Record<Format, () => Promise<Writer>> = {
  csv: async () => (await import('./csv.js')).writeCsv,
  jsonl: async () => (await import('./jsonl.js')).writeJsonLines,
  parquet: async () => (await import('./parquet.js')).writeParquet,
};

const BY_EXTENSION: Record<string, Format> = {
  '.csv': 'csv',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
  '.json': 'jsonl',
  '.parquet': 'parquet',
  '.pq': 'parquet',
};

/** Programs would fail to open CSV under these names. */
const NOT_WRITTEN = ['.xlsx', '.xls', '.ods', '.gz', '.zip', '.zst'];

export interface ExportOptions extends SelectOptions {
  readonly format?: Format | undefined;
  /** A file to write in place of `stdout`. */
  readonly out?: string | undefined;
}

export interface ExportContext {
  readonly now: number;
  readonly stdout: Write;
  readonly emit: Emit;
  readonly signal?: AbortSignal;
}

export function formatOf({ format, out }: ExportOptions, otherwise: Format = 'csv'): Format {
  const extension = extname(out ?? '').toLowerCase();
  if (!format && NOT_WRITTEN.includes(extension)) {
    throw new UsageError(
      `--out ${out}: export writes no ${extension} files. End the name in .csv, .jsonl or .parquet.`,
    );
  }
  return format ?? BY_EXTENSION[extension] ?? otherwise;
}

/** Gives the number of records written. */
export async function exportRecords(
  database: Database | null,
  dataset: Dataset,
  options: ExportOptions,
  { now, stdout, emit, signal }: ExportContext,
): Promise<number> {
  const selection = selectionOf(dataset, options, now);
  const format = formatOf(options);
  const writer = await WRITERS[format]();
  const writeTo = async (write: Write) => {
    const table = await openTable(database, dataset, selection, signal);
    try {
      if (table.awaitsRekey) {
        const message = 'the config has other `fields` than the records, which come as stored. Run `backfill rekey`.';
        emit({ type: 'warning', code: 'rekey_pending', message });
      }
      if (!table.hasRecords) emit({ type: 'log', level: 'info', message: `${dataset.name} has no records yet.` });
      // No bytes at all would not be a Parquet file.
      if (table.hasRecords || format === 'parquet') for await (const chunk of writer(table)) await write(chunk);
      return table.count();
    } finally {
      await table.close();
    }
  };
  return options.out === undefined ? writeTo(stdout) : writeWhole(options.out, writeTo, signal);
}
