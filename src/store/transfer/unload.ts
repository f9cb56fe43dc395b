import { sql } from 'kysely';
import pg from 'pg';
import { CannotRunError } from '../../core/errors.js';
import { readCatalog, versionsOf } from '../catalog/catalog.js';
import type { Database, Db } from '../db/database.js';
import { FIRST_FETCH, nextFetch } from '../db/fetch-size.js';
import { cannotRead } from '../queries/snapshot.js';
import { DUMPED_COLUMNS, TABLE_NAMES, type TableBatch, type TableName } from './dumped-tables.js';

const FULL_BATCH = { rows: 2000, characters: 1_000_000 };

function rowsOf(table: TableName, id: number, schema: string) {
  if (table === 'versions') return sql.id(schema, `versions_${id}`);
  const owner = sql.id(table === 'datasets' ? 'id' : 'dataset');
  // Notifications are sent in the order of their ids, which are not carried.
  const order = table === 'outbox' ? sql`order by id` : sql``;
  return sql`${sql.id(schema, table)} where ${owner} = ${id} ${order}`;
}

export async function* readTables(tx: Db, id: number, schema = 'backfill_store'): AsyncGenerator<TableBatch> {
  for (const table of TABLE_NAMES) {
    const columns = Object.keys(DUMPED_COLUMNS[table]);
    const values = sql.join(columns.map((column) => sql`${sql.id(column)}::text`));
    await sql`
      declare unloading no scroll cursor for
      select array_to_json(array[${values}])::text as line from ${rowsOf(table, id, schema)}`.execute(tx);
    for (let count = FIRST_FETCH; ; ) {
      const fetched = await sql<{ line: string }>`fetch ${sql.lit(count)} from unloading`.execute(tx);
      const rows = fetched.rows.map(({ line }) => line);
      yield { table, columns, rows };
      if (rows.length < count) break;
      const characters = rows.reduce((sum, row) => sum + row.length, 0);
      count = nextFetch({ rows: count, characters }, FULL_BATCH);
    }
    await sql`close unloading`.execute(tx);
  }
}

/** Hands all rows of a dataset, as they were at one moment, to `take`. Null if there is no such dataset. */
export async function unloadDataset<T>(
  database: Database,
  name: string,
  take: (batches: AsyncIterable<TableBatch>) => Promise<T>,
): Promise<T | null> {
  const unload = async () => {
    const catalog = await readCatalog(database.db, name);
    if (!catalog) return null;
    const transaction = database.db.transaction().setIsolationLevel('repeatable read').setAccessMode('read only');
    return transaction.execute(async (tx) => {
      // Taken before the snapshot, so that a `drop` waits, and cannot take the table from under it.
      await sql`
        set local idle_in_transaction_session_timeout = 0;
        lock table ${versionsOf(catalog)} in access share mode`.execute(tx);
      if ((await readCatalog(tx, name))?.id === catalog.id) return take(readTables(tx, catalog.id));
      throw new CannotRunError(`Another process has dropped ${name} meanwhile.`);
    });
  };
  return unload().catch((error: unknown) => {
    throw error instanceof pg.DatabaseError ? cannotRead(database, error) : error;
  });
}
