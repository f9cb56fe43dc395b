import { UsageError } from '../../core/errors.js';
import type { Database } from '../../store/db/database.js';
import { latestSchema } from '../../store/db/migrate.js';
import { UnfitRows } from '../../store/transfer/dumped-tables.js';
import { unloadDataset } from '../../store/transfer/unload.js';
import { nothingToReplaceWith, replacedBytes, type WriteChunk, writeWhole } from '../export/output-file.js';
import type { DumpSummary } from '../results.js';
import { openDumpFile, writeDump } from './file.js';
import { decodeDump, encodeDump, type RowCounts } from './format.js';

export interface DumpContext {
  readonly now: number;
  readonly signal: AbortSignal;
  /** Takes the bytes in place of the file. */
  readonly stream?: WriteChunk | undefined;
}

/** A dump holds all that the database does, so only its owner may read it. */
const PRIVATE = 0o600;

/** Whether the file is a dump with at least one record. */
async function holdsRecords(file: string, signal: AbortSignal): Promise<boolean> {
  if ((await replacedBytes(file)) === 0) return false;
  const dump = await openDumpFile(file, signal);
  try {
    for await (const { table, rows } of decodeDump(dump.lines(), new Map())) {
      if (table === 'versions' && rows.length > 0) return true;
    }
  } catch (error) {
    if (!(error instanceof UnfitRows)) throw error;
  } finally {
    await dump.close();
  }
  return false;
}

/** Writes a dataset to a dump. `database` is null for an embedded one that has not been created. */
export async function dumpDataset(
  database: Database | null,
  dataset: string,
  file: string,
  { now, signal, stream }: DumpContext,
): Promise<DumpSummary> {
  const header = { schema: await latestSchema(), dataset, created_at: new Date(now).toISOString() };
  const counts: RowCounts = new Map();
  const bytes =
    database &&
    (await unloadDataset(database, dataset, (batches) => {
      const produce = (write: WriteChunk) => writeDump(write, encodeDump(header, batches, counts), signal);
      const replace = async (write: WriteChunk) => {
        const written = await produce(write);
        if (!counts.get('versions') && (await holdsRecords(file, signal))) throw nothingToReplaceWith(file, dataset);
        return written;
      };
      return stream ? produce(stream) : writeWhole(file, replace, { signal, place: file, mode: PRIVATE });
    }));
  if (bytes === null) {
    throw new UsageError(
      `The database has no dataset ${dataset}, so there is nothing to dump. Check --database and --config.`,
    );
  }
  return { dataset, file, created_at: header.created_at, bytes, rows: Object.fromEntries(counts) };
}
