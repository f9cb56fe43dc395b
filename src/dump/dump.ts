import { UsageError } from '../model/errors.js';
import type { Database } from '../store/database.js';
import { latestSchema } from '../store/migrate.js';
import { unloadDataset } from '../store/transfer/unload.js';
import { writeDumpFile } from './file.js';
import { type Counts, encodeDump } from './format.js';

/** What was dumped or restored. */
export interface DumpSummary {
  readonly dataset: string;
  readonly file: string;
  readonly created_at: string;
  readonly bytes: number;
  /** By table. */
  readonly rows: Readonly<Record<string, number>>;
}

/** `database` is null for an embedded one that has not been created. */
export async function dumpDataset(
  database: Database | null,
  dataset: string,
  file: string,
  { now, signal }: { readonly now: number; readonly signal: AbortSignal },
): Promise<DumpSummary> {
  const header = { schema: await latestSchema(), dataset, created_at: new Date(now).toISOString() };
  const counts: Counts = new Map();
  const bytes =
    database &&
    (await unloadDataset(database, dataset, (batches) =>
      writeDumpFile(file, encodeDump(header, batches, counts), signal),
    ));
  if (bytes === null) {
    throw new UsageError(
      `The database has no dataset ${dataset}, so there is nothing to dump. Check --database and --config.`,
    );
  }
  return { dataset, file, created_at: header.created_at, bytes, rows: Object.fromEntries(counts) };
}
