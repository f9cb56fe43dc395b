import pg from 'pg';
import * as z from 'zod';
import { CannotRunError } from '../../core/errors.js';
import { lockedCatalog, readCatalog } from '../catalog/catalog.js';
import { ensureLateIndexes } from '../catalog/late-indexes.js';
import { createPartition } from '../catalog/register.js';
import { createViews } from '../catalog/views.js';
import type { Database, Db } from '../db/database.js';
import { planFreely, writeTransaction } from '../db/transaction.js';
import { yieldRunsView } from '../ledger/runs-view.js';
import { DUMPED_COLUMNS, type TableBatch, UnfitRows } from './dumped-tables.js';
import { insertDataset, insertRows } from './insert.js';
import { type Upgrade, upgraded } from './upgrade.js';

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

/** It is thrown to roll back the transaction, with the scratch schemas of an upgrade. */
class NameTaken extends Error {}

async function load(
  database: Database,
  tx: Db,
  name: string,
  dumped: AsyncGenerator<TableBatch>,
  upgrade: Upgrade,
): Promise<boolean> {
  // The name is checked first, since an upgrade reads the whole dump before it gives a row.
  if (await readCatalog(tx, name)) throw new NameTaken();
  const destination = {
    tx,
    schema: 'backfill_store',
    types: DUMPED_COLUMNS,
    checkpoints: database.kind === 'embedded',
  };
  const batches = upgrade.lacking.length > 0 ? upgraded(destination, name, dumped, upgrade) : dumped;
  const id = await insertDataset(destination, name, (await batches.next()).value);
  if (id === undefined) throw new NameTaken();
  const identity = storedIdentity.safeParse((await lockedCatalog(tx, name)).identity);
  if (!identity.success) throw new UnfitRows("the dataset's fields cannot be read");
  await createPartition(tx, id, () => insertRows(destination, id, batches));
  await ensureLateIndexes(tx, { id });
  await yieldRunsView(tx, name);
  await createViews(tx, name, identity.data.fields);
  return true;
}

/** Makes a dataset of all the batches, or nothing if they throw. Gives false if the database already has it. */
export function loadDataset(
  database: Database,
  name: string,
  batches: AsyncGenerator<TableBatch>,
  upgrade: Upgrade,
): Promise<boolean> {
  return writeTransaction(database, (tx) => planFreely(tx, () => load(database, tx, name, batches, upgrade))).catch(
    (error: unknown) => {
      if (error instanceof NameTaken) return false;
      if (!(error instanceof pg.DatabaseError)) throw error;
      // A value of the wrong type, a broken constraint, or two fields of one name.
      if (/^(22|23|42701)/.test(error.code ?? '')) throw new UnfitRows(`its rows do not fit (${error.message})`);
      const message = `The database at ${database.label} refused: ${error.message}. Nothing was restored.`;
      throw new CannotRunError(message, { cause: error });
    },
  );
}
