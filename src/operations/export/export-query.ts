import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CannotRunError, messageOf } from '../../core/errors.js';
import type { ExportFormat } from './format.js';
import type { Members } from './json-members.js';
import type { WriteChunk } from './output-file.js';
import type { TypedBatch } from './sql.js';
import { writeTable } from './writers.js';
import { MOST_XLSX_ROWS, tooManyForExcel } from './xlsx.js';

type Batches = () => AsyncIterable<readonly Members[]>;

/** Keeps the rows in a temporary file, for a writer that reads them twice. A second run of a query may give other rows. */
async function withSpool(batches: Batches, names: readonly string[], work: (again: Batches) => Promise<void>) {
  const fail = (error: unknown): never => {
    throw new CannotRunError(
      `Cannot keep the query's rows in ${tmpdir()}: ${messageOf(error)}. Set TMPDIR to another place.`,
    );
  };
  const directory = await mkdtemp(join(tmpdir(), 'backfill-query-')).catch(fail);
  const file = await open(join(directory, 'rows'), 'w+').catch(fail);
  try {
    // The open file outlives its name, so a kill leaves nothing behind.
    await rm(directory, { recursive: true, force: true }).catch(() => {});
    const sizes: number[] = [];
    for await (const batch of batches()) {
      const bytes = Buffer.from(JSON.stringify(batch.map(({ values }) => values)));
      await file.writeFile(bytes).catch(fail);
      sizes.push(bytes.length);
    }
    await work(async function* () {
      let position = 0;
      for (const size of sizes) {
        const { buffer } = await file.read(Buffer.alloc(size), 0, size, position).catch(fail);
        position += size;
        yield (JSON.parse(buffer.toString()) as string[][]).map((values) => ({ names, values }));
      }
    });
  } finally {
    await file.close();
    await rm(directory, { recursive: true, force: true });
  }
}

/** Writes the result of a query, and returns how many rows it has. */
export async function writeResult(
  result: AsyncGenerator<TypedBatch>,
  format: ExportFormat,
  write: WriteChunk,
  signal?: AbortSignal,
): Promise<number> {
  let count = 0;
  try {
    const first = await result.next();
    const columns = first.done ? [] : first.value.columns;
    const names = columns.map(({ name }) => name);
    async function* batches() {
      for (let next = first; !next.done; next = await result.next()) {
        signal?.throwIfAborted();
        const { rows } = next.value;
        count += rows.length;
        if (format === 'xlsx' && count > MOST_XLSX_ROWS)
          throw tooManyForExcel('Narrow the query, or write CSV or Parquet.');
        if (rows.length > 0) yield rows.map((values) => ({ names, values }));
      }
    }
    const writeAll = (batches: Batches) =>
      writeTable({ leading: columns, trailing: [], layouts: () => [], batches }, format, write);
    await (format === 'parquet' || format === 'xlsx' ? withSpool(batches, names, writeAll) : writeAll(batches));
    return count;
  } finally {
    await result.return(undefined);
  }
}
