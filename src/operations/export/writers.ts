import { writeCsv } from './csv.js';
import type { ExportFormat } from './format.js';
import { writeJsonArray, writeJsonLines } from './jsonl.js';
import type { WriteChunk } from './output-file.js';
import { writeParquet } from './parquet.js';
import type { ResetOutput, Table, Writer } from './table.js';
import { writeXlsx } from './xlsx.js';

export const WRITERS: Record<ExportFormat, Writer> = {
  csv: writeCsv,
  json: writeJsonArray,
  jsonl: writeJsonLines,
  parquet: writeParquet,
  xlsx: writeXlsx,
};

/** Makes the next chunk while the last is being written. `write` has one chunk at a time. */
export async function writeTable(
  table: Table,
  format: ExportFormat,
  write: WriteChunk,
  startOver?: ResetOutput,
): Promise<void> {
  let writing = Promise.resolve();
  try {
    for await (const chunk of WRITERS[format](table, startOver && (() => writing.then(startOver)))) {
      await writing;
      writing = write(chunk);
      // A failure is thrown where it is awaited.
      writing.catch(() => {});
    }
  } finally {
    await writing;
  }
}
