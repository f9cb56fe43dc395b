// Rows that an earlier release derived in another way are derived again from their raw records, once.
import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Clock } from '../../core/clock.js';
import { UsageError } from '../../core/errors.js';
import type { Emit } from '../../core/events.js';
import { redactJson } from '../../records/credentials.js';
import type { Database, Db } from '../db/database.js';
import { type DatasetWrite, lockDataset, planFreely, retrying, writeTransaction } from '../db/transaction.js';
import { regroup } from '../versions/rebuild.js';
import { changesHashes, rederive, retype } from '../versions/rederive.js';
import { lockedCatalog, readCatalog } from './catalog.js';
import { asStored, DERIVATION, type Identity, identityOf } from './identity.js';
import { renameSources } from './rename.js';
import { createViews, dropViews } from './views.js';

const isOutdated = ({ derivation = 1 }: Identity) => derivation < DERIVATION;

/** Notifications that wait for their receiver hold records too, and the ledger quotes URLs. */
async function redactTexts({ tx, catalog }: DatasetWrite, { redactCredentials }: DatasetConfig): Promise<void> {
  const places = [
    ['outbox', 'body', (body: string) => redactJson(body, redactCredentials)],
    ['ledger', 'evidence', redactCredentials],
  ] as const;
  for (const [name, column, redact] of places) {
    const table = sql.id('backfill_store', name);
    const { rows } = await sql<{ address: string; text: string }>`
      select ctid::text as address, ${sql.id(column)} as text from ${table} where dataset = ${catalog.id}`.execute(tx);
    for (const { address, text } of rows.filter((row) => redact(row.text) !== row.text)) {
      await sql`update ${table} set ${sql.id(column)} = ${redact(text)} where ctid = ${address}::tid`.execute(tx);
    }
  }
}

/**
 * Works under the settings that the rows were stored with, so that a change to the config still goes through `rekey`.
 * Rows change in place, which makes no amendment. Gives the write with its catalog up to date.
 */
export async function upgrade(locked: DatasetWrite, config: DatasetConfig): Promise<DatasetWrite> {
  const write = config.isReadOnly ? locked : await renameSources(locked, config);
  const { tx, catalog } = write;
  if (!isOutdated(catalog.identity)) return write;
  if (config.isReadOnly) {
    throw new UsageError(
      `${config.name} was stored by an earlier release. Its first change needs the config with all its variables set, to take secrets out of the records.`,
    );
  }
  const dataset = asStored(config, catalog.identity);
  await planFreely(tx, () => rederive(write, dataset, false));
  if (await planFreely(tx, () => changesHashes(write))) await regroup(write, dataset);
  else await planFreely(tx, () => retype(write));
  await sql`drop table rederived`.execute(tx);
  await redactTexts(write, dataset);
  await tx
    .updateTable('backfill_store.datasets')
    .set({ identity: JSON.stringify(identityOf(dataset, catalog.identity)), revision: catalog.revision + 1 })
    .where('id', '=', catalog.id)
    .execute();
  // Replacing a view can add a column at its end, but not rename one.
  if (dataset.fields.some(({ name }) => name === '_unreadable' || name === '_copies'))
    await dropViews(tx, dataset.name);
  await createViews(tx, dataset.name, dataset.fields);
  return { ...write, catalog: await lockedCatalog(tx, dataset.name) };
}

/** For a database that has just been opened. Writes nothing where the dataset is up to date, or not there. */
export async function upgradeRows(database: Database, dataset: DatasetConfig, clock: Clock, emit: Emit): Promise<void> {
  if (dataset.isReadOnly) return;
  const found = await retrying(database, clock, () => readCatalog(database.db, dataset.name));
  if (!found || !isOutdated(found.identity)) return;
  emit({ type: 'log', level: 'info', message: `Bringing the stored records of ${dataset.name} up to this release.` });
  const work = async (tx: Db) => {
    const lock = await lockDataset(tx, dataset.name, clock.now());
    if (lock) await upgrade({ ...lock, tx, catalog: await lockedCatalog(tx, dataset.name) }, dataset);
  };
  await retrying(database, clock, () => writeTransaction(database, work));
}
