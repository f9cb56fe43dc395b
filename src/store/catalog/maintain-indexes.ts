import { sql } from 'kysely';
import pg from 'pg';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Database } from '../db/database.js';
import { writeTransaction } from '../db/transaction.js';
import { readCatalog } from './catalog.js';
import { analyse, hasOutgrownStatistics, isWorthIndexing, lacking, planIndexes, readIndexes } from './indexes.js';
import { defineViews } from './views.js';

const LOCK_NOT_AVAILABLE = '55P03';

/**
 * Brings the indexes for queries in line with the config. It is for the end of a run, so that a first load writes
 * none of them row by row. If a reader is in the way, the next run does it.
 */
export async function maintainIndexes(database: Database, dataset: DatasetConfig): Promise<void> {
  await writeTransaction(database, async (tx) => {
    await sql`select from backfill_store.datasets where name = ${dataset.name} for no key update`.execute(tx);
    const catalog = await readCatalog(tx, dataset.name);
    if (!catalog || !(await isWorthIndexing(tx, catalog))) return;
    const hasTimeColumn = catalog.identity.fields.some(({ name }) => name === dataset.time);
    const lists = [dataset.time && hasTimeColumn ? [dataset.time] : [], ...(dataset.indexes ?? [])];
    const [present, wanted] = [await readIndexes(tx, catalog), planIndexes(catalog, lists)];
    if (lacking(present, wanted).length + lacking(wanted, present).length > 0) {
      await sql`set local lock_timeout = '5s'`.execute(tx);
      await defineViews(tx, catalog, dataset.name, lists);
    } else if (database.kind === 'embedded' && (await hasOutgrownStatistics(tx, catalog))) await analyse(tx, catalog);
  }).catch((error: unknown) => {
    if (!(error instanceof pg.DatabaseError && error.code === LOCK_NOT_AVAILABLE)) throw error;
  });
}
