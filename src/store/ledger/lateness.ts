import { sql } from 'kysely';
import type { LatenessBucket } from '../../history/lateness.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { recordset } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';

export async function addLateness({ tx, catalog }: DatasetWrite, source: number, buckets: readonly LatenessBucket[]) {
  if (buckets.length === 0) return;
  await sql`
    insert into backfill_store.lateness as l (dataset, source, basis, days, records)
    select ${catalog.id}, ${source}, basis, days, sum(records)
    from ${recordset(buckets, 'basis text, days int, records bigint')} group by basis, days
    on conflict (dataset, source, basis, days) do update set records = l.records + excluded.records`.execute(tx);
}

export const readLateness = (db: Db, catalog: Catalog, source: number): Promise<LatenessBucket[]> =>
  db
    .selectFrom('backfill_store.lateness')
    .select(['basis', 'days', sql<number>`records::float8`.as('records')])
    .where('dataset', '=', catalog.id)
    .where('source', '=', source)
    .orderBy('basis')
    .orderBy('days')
    .execute();
