import { sql } from 'kysely';
import type { RecordCounts } from '../../history/decide.js';
import { type Catalog, datasetId } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { cleanText, instant, millis } from '../db/sql-values.js';
import { type DatasetWrite, takeIds } from '../db/transaction.js';
import type { RunEnd, RunRecord } from '../store.js';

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
  await tx.updateTable('backfill_store.datasets').set({ last_run: id }).where('id', '=', catalog.id).execute();
  return id;
}

/** A run's end is no stamp, so it takes no lock, and a run that another has superseded can record it too. */
export async function endRun(db: Db, catalog: Catalog, run: number, end: RunEnd, now: number): Promise<void> {
  const warnings = (end.warnings ?? []).map(({ code, message }) => ({ code, message: cleanText(message) }));
  await db
    .updateTable('backfill_store.runs')
    .set({
      ended_at: sql`greatest(started_at, ${instant(now)})`,
      complete: end.complete,
      is_update: end.isUpdate,
      requests: end.requests,
      warnings: JSON.stringify(warnings),
    })
    .where('dataset', '=', catalog.id)
    .where('id', '=', run)
    .execute();
}

/** When the latest update that ended complete began. */
export async function lastCompleteUpdate(db: Db, dataset: string): Promise<number | null> {
  const { rows } = await sql<{ time: number }>`
    select ${millis('started_at')} as time from backfill_store.runs
    where dataset = ${datasetId(dataset)} and complete and is_update
    order by id desc limit 1`.execute(db);
  return rows[0]?.time ?? null;
}

/** The runs that asked for the earliest and the latest time, and the latest run. Each comes from an index. */
export async function readBoundingRuns(db: Db, catalog: Catalog): Promise<RunRecord[]> {
  const runs = sql`
    select id, ${millis('asked_start')} as "askedStart", ${millis('asked_end')} as "askedEnd",
      ${millis('started_at')} as "startedAt"
    from backfill_store.runs where dataset = ${catalog.id}`;
  const asking = sql`${runs} and asked_start is distinct from asked_end`;
  const { rows } = await sql<RunRecord>`
    (${asking} order by asked_start limit 1) union all (${asking} order by asked_end desc limit 1)
    union all (${runs} order by id desc limit 1)`.execute(db);
  return [...new Map(rows.map((run) => [run.id, run])).values()].sort((a, b) => a.id - b.id);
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
