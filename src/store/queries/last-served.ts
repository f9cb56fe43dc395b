import { sql } from 'kysely';
import type { Db } from '../db/database.js';

/** The names of the datasets that have had an answer with rows, from the one that had its last the longest ago. */
export async function byLastServed(db: Db): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`
    select d.name from backfill_store.datasets d, lateral (
      select stored_at from backfill_store.answers a where a.dataset = d.id and a.rows > 0 order by a.id desc limit 1
    ) last order by last.stored_at, d.id`.execute(db);
  return rows.map(({ name }) => name);
}
