// `backfill.runs` shows `backfill._runs`, unless a dataset has that name for its own view.
import { sql } from 'kysely';
import type { Db } from '../db/database.js';

/** To be called before a new dataset's views are made. */
export async function yieldRunsView(tx: Db, dataset: string): Promise<void> {
  if (dataset === 'runs') await sql`drop view if exists backfill.runs`.execute(tx);
}

/** To be called after a dataset was dropped. */
export async function restoreRunsView(tx: Db, dataset: string): Promise<void> {
  if (dataset === 'runs') await sql`create view backfill.runs as select * from backfill._runs`.execute(tx);
}
