// The embedded database has no autovacuum, and forgets its counts of dead rows when it closes.
import { sql } from 'kysely';
import type { Database } from './database.js';

/** Vacuum passes over the pages that have not changed, so the cost follows what the runs since the last one wrote. */
const RUNS_BETWEEN = 50;
/** A run that ended this many versions leaves enough dead rows not to wait. */
const MANY_CHANGES = 1000;
/** Every run leaves dead rows in these, and they are small. */
const BUSY_TABLES = ['datasets', 'misses', 'leases', 'folds'];

/** To be called at the end of a run, with how many records it amended or withdrew. A server looks after itself. */
export async function vacuum({ kind, db }: Database, changes: number): Promise<void> {
  if (kind !== 'embedded') return;
  // `reltuples` is what the last vacuum counted, or -1.
  const { rows } = await sql<{ since: number }>`
    select (select count(*) from backfill_store.runs)::float8 - greatest(reltuples, 0) as since
    from pg_catalog.pg_class where oid = 'backfill_store.runs'::regclass`.execute(db);
  const isDue = changes >= MANY_CHANGES || (rows[0]?.since ?? 0) >= RUNS_BETWEEN;
  const busy = sql.join(BUSY_TABLES.map((table) => sql.id('backfill_store', table)));
  await (isDue ? sql`vacuum (analyze)` : sql`vacuum ${busy}`).execute(db);
}
