// Questions about the rows that sources serve. Each is answered from an index.
import { sql } from 'kysely';
import type { Row } from '../../core/row.js';
import type { Span } from '../../core/span.js';
import type { StoredStream } from '../../history/streams.js';
import { type Catalog, servedBy, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { hashArray, hex, instant, millis, within } from '../db/sql-values.js';

export async function lackingDetail(db: Db, catalog: Catalog, source: number, rows: readonly Row[]): Promise<Row[]> {
  const { rows: found } = await sql<{ source: number; rowHash: string }>`
    select source, ${hex('row_hash')} as "rowHash" from ${versionsOf(catalog)}
    where gone_at is null and key_hash = any(${hashArray(rows.map(({ keyHash }) => keyHash))}) and detail is not null
  `.execute(db);
  const detailed = new Set(found.filter((row) => row.source === source).map(({ rowHash }) => rowHash));
  return rows.filter(({ rowHash }) => !detailed.has(rowHash));
}

export async function knownTimes(db: Db, catalog: Catalog, stream: StoredStream, near: number, limit: number) {
  const times = sql`select ${millis('at')} as time from ${versionsOf(catalog)} where ${servedBy(stream)}`;
  const { rows } = await sql<{ time: number }>`
    (${times} and at < ${instant(near)} order by at desc limit ${limit})
    union all (${times} and at >= ${instant(near)} order by at limit ${limit})`.execute(db);
  // The second term orders them where `near` is infinite.
  const nearer = (a: number, b: number) => Math.abs(a - near) - Math.abs(b - near) || (near > a ? b - a : a - b);
  return rows
    .map(({ time }) => time)
    .sort(nearer)
    .slice(0, limit)
    .sort((a, b) => a - b);
}

export async function newestTime(db: Db, catalog: Catalog, source: number): Promise<number | null> {
  const { rows } = await sql<{ time: number }>`
    select ${millis('at')} as time from ${versionsOf(catalog)}
    where gone_at is null and source = ${source} and at is not null order by at desc limit 1`.execute(db);
  return rows[0]?.time ?? null;
}

/** A row with an unreadable time belongs to the window that brought it. */
export async function countServed(db: Db, catalog: Catalog, stream: StoredStream, span: Span | null, byKey: boolean) {
  const served = sql`select key_hash from ${versionsOf(catalog)} v where ${servedBy(stream)}`;
  const undated = span
    ? sql`union all ${served} and at is null and (
        select asked_start >= ${instant(span.start)} and asked_end <= ${instant(span.end)}
        from backfill_store.answers a where (a.dataset, a.id) = (v.dataset, v.answer))`
    : sql``;
  const { rows } = await sql<{ count: number }>`
    select count(${sql.raw(byKey ? 'distinct key_hash' : '*')})::float8 as count
    from (${served} and ${within('at', span)} ${undated}) served`.execute(db);
  return rows[0]?.count ?? 0;
}
