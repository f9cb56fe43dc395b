import { type Kysely, sql } from 'kysely';
import { CannotRunError } from '../../core/errors.js';

import { knownMigrations, readMigration } from './migration-files.js';
import type { Tables } from './tables.js';

const OLDEST_POSTGRES = 14;
/** "backfill" in ASCII. */
const MIGRATION_LOCK = sql`x'6261636b66696c6c'::bigint`;

/** The schema of every database that this version has opened. */
export const latestSchema = async (): Promise<number> => (await knownMigrations()).at(-1)?.version ?? 0;

/** The number of the last migration that was applied. */
async function schemaVersion(db: Kysely<Tables>): Promise<number> {
  // Unlike `to_regclass`, a query of the catalogue sees what was committed while this transaction waited.
  const { rows } = await sql`
    select from pg_catalog.pg_tables where schemaname = 'backfill_store' and tablename = 'migrations'`.execute(db);
  if (rows.length === 0) return 0;
  const last = await db
    .selectFrom('backfill_store.migrations')
    .select(({ fn }) => fn.max('version').as('version'))
    .executeTakeFirst();
  return last?.version ?? 0;
}

async function checkServer(db: Kysely<Tables>, label: string): Promise<void> {
  const { rows } = await sql<{ major: number; encoding: string }>`
    select current_setting('server_version_num')::int / 10000 as major,
      current_setting('server_encoding') as encoding`.execute(db);
  for (const { major, encoding } of rows) {
    if (major < OLDEST_POSTGRES) {
      throw new CannotRunError(`${label} runs Postgres ${major}. Use ${OLDEST_POSTGRES} or later.`);
    }
    if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
      throw new CannotRunError(`${label} is encoded in ${encoding}, which cannot hold all text. Use a UTF8 database.`);
    }
  }
}

/** Applies the numbered SQL files that the database lacks, all or none. Writes nothing where it has them all. */
export async function migrate(db: Kysely<Tables>, label: string): Promise<void> {
  const known = await knownMigrations();
  const lacking = async (on: Kysely<Tables>) => {
    const applied = await schemaVersion(on);
    if (applied > (known.at(-1)?.version ?? 0)) {
      throw new CannotRunError(
        `The database at ${label} was written by a newer version of backfill (schema ${applied}). Upgrade backfill to open it.`,
      );
    }
    return known.filter(({ version }) => version > applied);
  };
  if ((await lacking(db)).length === 0) return;
  await checkServer(db, label);
  const transaction = db.transaction().setIsolationLevel('read committed');
  await transaction.execute(async (tx) => {
    await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(tx);
    await sql`
      create schema if not exists backfill_store;
      create table if not exists backfill_store.migrations (version integer primary key, name text not null)`.execute(
      tx,
    );
    for (const migration of await lacking(tx)) {
      await sql.raw(await readMigration(migration)).execute(tx);
      await tx.insertInto('backfill_store.migrations').values(migration).execute();
    }
  });
}
