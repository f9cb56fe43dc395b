import type { RecordCounts } from '../../history/decide.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { instant, millis } from '../db/sql-values.js';
import { type DatasetWrite, takeIds } from '../db/transaction.js';
import type { RunRecord } from '../store.js';

export async function startRun(
  { tx, catalog, stamp }: DatasetWrite,
  start: number | null,
  end: number,
): Promise<number> {
  const id = await takeIds(tx, catalog.id);
  await tx
    .insertInto('backfill_store.runs')
    .values({
      dataset: catalog.id,
      id,
      asked_start: instant(start),
      asked_end: instant(end),
      started_at: instant(stamp),
    })
    .execute();
  return id;
}

export const readRuns = (db: Db, catalog: Catalog): Promise<RunRecord[]> =>
  db
    .selectFrom('backfill_store.runs')
    .select(['id', millis('asked_start').as('askedStart'), millis('asked_end').as('askedEnd')])
    .select(millis('started_at').as('startedAt'))
    .where('dataset', '=', catalog.id)
    .orderBy('id')
    .execute();

export const readRun = (db: Db, catalog: Catalog, run: number) =>
  db
    .selectFrom('backfill_store.runs')
    .select((eb) => [
      millis('started_at').as('startedAt'),
      eb.cast<number>('new_records', 'float8').as('new'),
      eb.cast<number>('amended_records', 'float8').as('amended'),
      eb.cast<number>('withdrawn_records', 'float8').as('withdrawn'),
    ])
    .where('dataset', '=', catalog.id)
    .where('id', '=', run)
    .executeTakeFirst();

/** In the transaction that makes the changes, so that the counts are right after any crash or retry. */
export async function countForRun({ tx, catalog }: DatasetWrite, run: number, counts: RecordCounts): Promise<void> {
  if (counts.new + counts.amended + counts.withdrawn === 0) return;
  await tx
    .updateTable('backfill_store.runs')
    .set((eb) => ({
      new_records: eb('new_records', '+', String(counts.new)),
      amended_records: eb('amended_records', '+', String(counts.amended)),
      withdrawn_records: eb('withdrawn_records', '+', String(counts.withdrawn)),
    }))
    .where('dataset', '=', catalog.id)
    .where('id', '=', run)
    .execute();
}
