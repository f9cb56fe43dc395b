// A dump of an older schema goes through the migrations that a database of that schema goes through.
import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import type { Db } from '../db/database.js';
import type { ColumnTypes, TableBatch } from './dumped-tables.js';
import { type Destination, insertDataset, insertRows } from './insert.js';
import { readTables } from './unload.js';

/** The SQL of the migrations that a dump's schema has had, and of those that came later. */
export interface Upgrade {
  readonly applied: readonly string[];
  readonly lacking: readonly string[];
}

/** The tables that hold rows of datasets, with the columns that a dump may fill. */
async function columnTypesIn(tx: Db, schema: string): Promise<ColumnTypes> {
  const { rows } = await sql<{ name: string; columns: string }>`
    select relname::text as name, json_object_agg(attname, format_type(atttypid, null))::text as columns
    from pg_catalog.pg_class c join pg_catalog.pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
    where relnamespace = ${schema}::text::regnamespace and relkind in ('r', 'p') and not relispartition
    group by relname having relname = 'datasets' or bool_or(attname = 'dataset')`.execute(tx);
  return Object.fromEntries(rows.map(({ name, columns }) => [name, JSON.parse(columns)]));
}

/**
 * The same dataset in the latest schema. It is loaded into scratch schemas, migrated there and read again.
 * They exist only within the transaction, so nothing else sees them and a crash leaves none.
 */
export async function* upgraded(
  { tx, checkpoints }: Pick<Destination, 'tx' | 'checkpoints'>,
  name: string,
  batches: AsyncGenerator<TableBatch>,
  { applied, lacking }: Upgrade,
): AsyncGenerator<TableBatch> {
  const views = `backfill_restore_${randomBytes(6).toString('hex')}`;
  const schema = `${views}_store`;
  const apply = async (migrations: readonly string[]) => {
    for (const text of migrations) await sql.raw(text.replace(/\bbackfill(?=(_store)?\b)/g, views)).execute(tx);
  };
  await sql`create schema ${sql.id(schema)}`.execute(tx);
  await apply(applied);
  const destination = { tx, checkpoints, schema, types: await columnTypesIn(tx, schema) };
  const id = await insertDataset(destination, name, (await batches.next()).value);
  if (id === undefined) throw new Error(`The new schema ${schema} is not empty`);
  await sql`
    create table ${sql.id(schema, `versions_${id}`)} partition of ${sql.id(schema, 'versions')}
    for values in (${sql.lit(id)})`.execute(tx);
  await insertRows(destination, id, batches);
  await apply(lacking);
  yield* readTables(tx, id, schema);
  await sql`drop schema ${sql.id(views)}, ${sql.id(schema)} cascade`.execute(tx);
}
