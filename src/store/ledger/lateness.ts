import { sql } from 'kysely';
import { DAY } from '../../core/duration.js';
import type { Row } from '../../core/row.js';
import { contains } from '../../core/span.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { recordset } from '../db/sql-values.js';
import type { Write } from '../db/transaction.js';
import type { Attempt, LatenessBucket } from '../store.js';

/** Takes one sample from each record that is new to its source, and gives the times of those that came late. */
export async function sampleLateness(write: Write, source: number, attempt: Attempt, records: readonly Row[]) {
  const histogram = { observed: new Map<number, number>(), published: new Map<number, number>() };
  const add = (buckets: Map<number, number>, delay: number) => {
    const days = Math.max(0, Math.floor(delay / DAY));
    buckets.set(days, (buckets.get(days) ?? 0) + 1);
  };
  const late: number[] = [];
  for (const { at, publishedAt, deleted } of records) {
    if (at === null || deleted) continue;
    if (attempt.coveredBefore.some((span) => contains(span, at))) {
      late.push(at);
      add(histogram.observed, attempt.askedAt - at);
    } else if (publishedAt !== null) add(histogram.published, publishedAt - at);
  }
  const buckets = Object.entries(histogram).flatMap(([basis, counts]) =>
    [...counts].map(([days, records]) => ({ basis, days, records })),
  );
  if (buckets.length > 0) {
    await sql`
      insert into backfill_store.lateness as l (dataset, source, basis, days, records)
      select ${write.catalog.id}, ${source}, basis, days, records
      from ${recordset(buckets, 'basis text, days int, records bigint')}
      on conflict (dataset, source, basis, days) do update set records = l.records + excluded.records`.execute(
      write.tx,
    );
  }
  return late;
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
