import { sql } from 'kysely';
import pg from 'pg';
import * as z from 'zod';
import { CannotRunError } from '../../model/errors.js';
import { versionsOf } from '../catalog.js';
import type { Database, Db } from '../database.js';
import { createPartition, lockedCatalog } from '../register.js';
import { planFreely, writeTransaction } from '../transaction.js';
import { createViews } from '../views.js';
import { type Batch, CARRIED, TABLE_NAMES, UnfitRows } from './carried.js';

/** PGlite takes no checkpoint until it closes, so a long load would keep all of its write-ahead log. */
const SIZE_BETWEEN_CHECKPOINTS = 128 * 2 ** 20;

/** The views are made from `fields`. The rest is only ever compared with a config. */
const storedIdentity = z.object({
  hashVersion: z.literal(1),
  fields: z.array(
    z.object({
      name: z.string().refine((name) => name !== '' && !name.includes('\0') && Buffer.byteLength(name) <= 63),
      type: z.enum(['text', 'number', 'date', 'timestamp', 'boolean', 'json']).optional(),
      volatile: z.boolean(),
    }),
  ),
  sources: z.record(z.string(), z.object({})),
});

/** The batch as a column list and a query, with `first` before its own columns. Its rows are one parameter. */
function insertion({ table, columns, rows }: Batch, first: readonly [column: string, value: string | number]) {
  const known = TABLE_NAMES.find((name) => name === table);
  if (!known) throw new UnfitRows(`it has an unknown table, ${JSON.stringify(table)}`);
  const types = new Map<string, string>(Object.entries(CARRIED[known]));
  const values = columns.map((column, index) => {
    const type = types.get(column);
    if (type && columns.indexOf(column) === index) return sql.raw(`(line ->> ${index})::${type}`);
    throw new UnfitRows(`its table ${known} has an unknown or repeated column, ${JSON.stringify(column)}`);
  });
  return sql`(${sql.join([first[0], ...columns].map((column) => sql.id(column)))})
    select ${sql.join([first[1], ...values])} from jsonb_array_elements(${`[${rows.join()}]`}::jsonb) as lines(line)`;
}

/** The new id, or undefined where the name is taken. Until the commit, the row keeps other writers waiting. */
async function insertDataset(tx: Db, name: string, batch: Batch | undefined): Promise<number | undefined> {
  if (batch?.table !== 'datasets' || batch.rows.length !== 1) throw new UnfitRows('it does not start with one dataset');
  const { rows } = await sql<{ id: number }>`
    insert into backfill_store.datasets ${insertion(batch, ['name', name])}
    on conflict (name) do nothing returning id`.execute(tx);
  return rows[0]?.id;
}

async function insertRows(database: Database, tx: Db, id: number, batches: AsyncIterable<Batch>): Promise<void> {
  let size = 0;
  let inserting: Promise<unknown> = Promise.resolve();
  try {
    for await (const batch of batches) {
      const table = batch.table === 'versions' ? versionsOf({ id }) : sql.id('backfill_store', batch.table);
      if (batch.table === 'datasets') throw new UnfitRows('it has a second dataset');
      const statement = sql`insert into ${table} ${insertion(batch, ['dataset', id])}`;
      await inserting;
      size += batch.rows.reduce((sum, row) => sum + row.length, 0);
      if (database.kind === 'embedded' && size > SIZE_BETWEEN_CHECKPOINTS) {
        await sql`checkpoint`.execute(tx);
        size = 0;
      }
      // The next batch is read meanwhile. A failure is heard when this is awaited.
      inserting = statement.execute(tx);
      inserting.catch(() => {});
    }
  } finally {
    await inserting;
  }
}

async function load(database: Database, tx: Db, name: string, batches: AsyncGenerator<Batch>): Promise<boolean> {
  const id = await insertDataset(tx, name, (await batches.next()).value);
  if (id === undefined) return false;
  const identity = storedIdentity.safeParse((await lockedCatalog(tx, name)).identity);
  if (!identity.success) throw new UnfitRows("the dataset's fields cannot be read");
  await createPartition(tx, id, () => insertRows(database, tx, id, batches));
  await createViews(tx, id, name, identity.data.fields);
  return true;
}

/** Makes a dataset of all the batches, or nothing if they throw. Gives false if the database already has it. */
export function loadDataset(database: Database, name: string, batches: AsyncGenerator<Batch>): Promise<boolean> {
  return writeTransaction(database, (tx) => planFreely(tx, () => load(database, tx, name, batches))).catch(
    (error: unknown) => {
      if (!(error instanceof pg.DatabaseError)) throw error;
      // A value of the wrong type, a broken constraint, or two fields of one name.
      if (/^(22|23|42701)/.test(error.code ?? '')) throw new UnfitRows(`its rows do not fit (${error.message})`);
      const message = `The database at ${database.label} refused: ${error.message}. Nothing was restored.`;
      throw new CannotRunError(message, { cause: error });
    },
  );
}
