import { sql } from 'kysely';
import type { RecordCounts } from '../../history/decide.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { instant, millis } from '../db/sql-values.js';
import { takeIds, type Write } from '../db/transaction.js';
import type { RunRecord } from '../store.js';

export async function startRun({ tx, catalog, stamp }: Write, start: number | null, end: number): Promise<number> {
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

export async function readRun(db: Db, catalog: Catalog, run: number) {
  const { rows } = await sql<RecordCounts & { startedAt: number }>`
    select ${millis('started_at')} as "startedAt",
      new_records::float8 as new, amended_records::float8 as amended, withdrawn_records::float8 as withdrawn
    from backfill_store.runs where dataset = ${catalog.id} and id = ${run}`.execute(db);
  return rows[0];
}

/** In the transaction that makes the changes, so that the counts are right after any crash or retry. */
export async function countForRun({ tx, catalog }: Write, run: number, counts: RecordCounts): Promise<void> {
  if (counts.new + counts.amended + counts.withdrawn === 0) return;
  await sql`
    update backfill_store.runs set new_records = new_records + ${counts.new},
      amended_records = amended_records + ${counts.amended}, withdrawn_records = withdrawn_records + ${counts.withdrawn}
    where dataset = ${catalog.id} and id = ${run}`.execute(tx);
}
