import { sql } from 'kysely';
import type { Db } from '../db/database.js';

export async function datasetNames(db: Db): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select name from backfill_store.datasets`.execute(db);
  return rows.map(({ name }) => name);
}
