// The embedded database has no autovacuum, and forgets its counts of dead rows when it closes. So a table's growth since
// its last vacuum stands in for them.
import { sql } from 'kysely';
import { type Catalog, versionsName } from '../catalog/catalog.js';
import type { Database } from './database.js';

/** A table is due once it has grown by this many pages, and by this share. */
const GROWTH = { pages: 4, share: 0.1 };
/** A run that ended this many versions leaves enough dead rows not to wait. */
const MANY_CHANGES = 1000;

/**
 * For the end of a run, which amended or withdrew `changes` records. A load leaves no dead versions however it makes
 * their table grow, so that one is vacuumed together with `runs`. A server looks after itself.
 */
export async function vacuum({ kind, db }: Database, catalog: Catalog, changes: number): Promise<void> {
  if (kind !== 'embedded') return;
  const { rows } = await sql<{ name: string; isDue: boolean }>`
    select 'backfill_store.' || relname as name, not relispartition and
      pg_relation_size(oid) / 8192 - relpages >= greatest(${GROWTH.pages}::float8, ${GROWTH.share}::float8 * relpages) as "isDue"
    from pg_catalog.pg_class where relnamespace = 'backfill_store'::regnamespace and relkind = 'r'`.execute(db);
  const due = new Set(rows.filter(({ isDue }) => isDue).map(({ name }) => name));
  // Misses come and go in bulk, and are soon written over the space that they freed.
  if (changes > 0) due.add('backfill_store.misses');
  if (changes >= MANY_CHANGES) due.add(versionsName(catalog));
  const tables = due.has('backfill_store.runs') ? rows.map(({ name }) => name) : [...due];
  if (tables.length > 0) await sql`vacuum (analyze) ${sql.join(tables.map((name) => sql.table(name)))}`.execute(db);
}
