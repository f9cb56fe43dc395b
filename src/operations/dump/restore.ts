import { backfill, phrase } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import type { Database } from '../../store/db/database.js';
import { latestSchema } from '../../store/db/migrate.js';
import { migrationsAround } from '../../store/db/migration-files.js';
import { UnfitRows } from '../../store/transfer/dumped-tables.js';
import { loadDataset } from '../../store/transfer/load.js';
import type { DumpSummary } from '../results.js';
import { type DumpFile, openDumpFile } from './file.js';
import { type DumpHeader, decodeDump, decodeHeader, FORMAT, type RowCounts, SIGNATURE } from './format.js';

/** Checks a dump's format, checksum, schema version and dataset, none of which needs a database. */
async function check(dump: DumpFile, file: string, wanted: readonly string[] | null): Promise<DumpHeader> {
  const newer = (what: string) =>
    new UsageError(`${file} was written by a newer version of backfill (${what}). Upgrade backfill to restore it.`);
  const line = await dump.firstLine();
  const format = SIGNATURE.exec(line)?.[1];
  if (format === undefined) {
    const what = dump.bytes === 0 ? 'is empty' : 'is not a dump, or its start is damaged';
    throw new UsageError(`${file} ${what}. Name a file that \`backfill dump\` wrote.`);
  }
  if (Number(format) > FORMAT) throw newer(`format ${format}`);
  if (!(await dump.isSealed())) throw new UnfitRows('it is cut short, or its bytes have changed');
  const header = decodeHeader(line);
  if (!header) throw new UnfitRows('line 1 cannot be read');
  if (header.schema > (await latestSchema())) throw newer(`schema ${header.schema}`);
  if (wanted && !wanted.includes(header.dataset)) {
    throw new UsageError(
      `${file} holds the dataset ${header.dataset}, but the config names ${wanted.join(', ')}. Give that dataset's config with --config.`,
    );
  }
  return header;
}

/**
 * Restores a dump completely or not at all. The file is checked first, so a damaged one creates no database.
 * `wanted` has the datasets that it may hold, or is null for any.
 */
export async function restoreDataset(
  openDatabase: () => Promise<Database>,
  wanted: readonly string[] | null,
  file: string,
  signal: AbortSignal,
): Promise<DumpSummary> {
  const dump = await openDumpFile(file, signal);
  try {
    const { dataset, created_at, schema } = await check(dump, file, wanted);
    const database = await openDatabase();
    const counts: RowCounts = new Map();
    const batches = decodeDump(dump.lines(), counts);
    const upgrade = await migrationsAround(schema);
    if (!(await loadDataset(database, dataset, batches, upgrade).finally(() => batches.return(undefined)))) {
      throw new UsageError(
        phrase`The database at ${database.label} already has the dataset ${dataset}. Restore into another --database, or remove it first with ${backfill('drop', '--yes', ...(wanted?.length === 1 ? [] : ['--dataset', dataset]))}.`,
      );
    }
    return { dataset, file, created_at, bytes: dump.bytes, rows: Object.fromEntries(counts) };
  } catch (error) {
    if (!(error instanceof UnfitRows)) throw error;
    throw new UsageError(`${file} is damaged: ${error.message}. Nothing was restored. Copy it again, or dump anew.`);
  } finally {
    await dump.close();
  }
}
