import { sql } from 'kysely';
import type { Db } from '../db/database.js';
import { restoreRunsView } from '../ledger/runs-view.js';
import { dropStagingTables } from '../versions/staging-table.js';
import { versionsOf } from './catalog.js';
import { dropViews } from './views.js';

/** The tables with rows of every dataset. Those of later migrations follow `datasets` by a foreign key. */
const SHARED_TABLES = ['sources', 'streams', 'runs', 'answers', 'ledger', 'misses', 'lateness'] as const;

export async function deleteDataset(tx: Db, id: number, name: string): Promise<void> {
  await dropViews(tx, name);
  await restoreRunsView(tx, name);
  await sql`drop table ${versionsOf({ id })}`.execute(tx);
  await dropStagingTables(tx, id);
  for (const table of SHARED_TABLES) await tx.deleteFrom(`backfill_store.${table}`).where('dataset', '=', id).execute();
  await tx.deleteFrom('backfill_store.datasets').where('id', '=', id).execute();
}
