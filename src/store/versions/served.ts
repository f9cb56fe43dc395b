// Questions about the rows that sources serve. Each is answered from an index.

import { type RawBuilder, sql } from 'kysely';
import type { Row } from '../../core/row.js';
import { ALL_TIME, contains, encloses, intersect, type Span, subtract } from '../../core/span.js';
import type { DistinctRows } from '../../history/copies.js';
import type { StoredStream } from '../../history/streams.js';
import { type Catalog, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { hashArray, hex, instant, millis, spanOf, within } from '../db/sql-values.js';
import { WITH_FINDINGS } from '../ledger/answer-joins.js';
import { selectServed } from './stream-index.js';

export async function lackingDetail(db: Db, catalog: Catalog, source: number, rows: readonly Row[]): Promise<Row[]> {
  const { rows: found } = await sql<{ source: number; rowHash: string }>`
    select source, ${hex('row_hash')} as "rowHash" from ${versionsOf(catalog)}
    where gone_at is null and key_hash = any(${hashArray(rows.map(({ keyHash }) => keyHash))}) and detail is not null
  `.execute(db);
  const detailed = new Set(found.filter((row) => row.source === source).map(({ rowHash }) => rowHash));
  return rows.filter(({ rowHash }) => !detailed.has(rowHash));
}

export async function knownTimes(db: Db, catalog: Catalog, stream: StoredStream, near: number, limit: number) {
  const times = (rest: RawBuilder<unknown>) => selectServed(catalog, stream, sql`${millis('at')} as time`, rest);
  const { rows } = await sql<{ time: number }>`
    ${times(sql`and at < ${instant(near)} order by at desc limit ${limit}`)}
    union all ${times(sql`and at >= ${instant(near)} order by at limit ${limit}`)}`.execute(db);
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
async function countStored(db: Db, catalog: Catalog, stream: StoredStream, span: Span | null, byKey: boolean) {
  const served = (rest: RawBuilder<unknown>) => selectServed(catalog, stream, sql`key_hash, copies`, rest);
  const undated = span
    ? sql`union all ${served(sql`and at is null and (
        select asked_start >= ${instant(span.start)} and asked_end <= ${instant(span.end)}
        from backfill_store.answers a where (a.dataset, a.id) = (v.dataset, v.answer))`)}`
    : sql``;
  const { rows } = await sql<{ count: number }>`
    select coalesce(sum(copies), 0)::float8 as count from (
      select ${sql.raw(byKey ? 'max' : 'sum')}(coalesce((copies ->> ${String(stream.id)}::text)::int, 1)) as copies
      from (${served(sql`and ${within('at', span)}`)} ${undated}) served group by key_hash) keys`.execute(db);
  return rows[0]?.count ?? 0;
}

interface CompleteWindow {
  readonly start: number | null;
  readonly end: number | null;
  readonly times: string | null;
}

/** The latest first. */
async function completeWindows(db: Db, catalog: Catalog, stream: StoredStream, span: Span | null) {
  const overlapping = span
    ? sql`and window_start < ${instant(span.end)} and window_end > ${instant(span.start)}`
    : sql`order by a.id desc limit 1`;
  const { rows } = await sql<CompleteWindow>`
    select ${millis('window_start')} as start, ${millis('window_end')} as end, served_times::text as times
    from backfill_store.answers a ${WITH_FINDINGS}
    where a.dataset = ${catalog.id} and a.stream = ${stream.id} and outcome = 'complete'
      and epoch = (select epoch from backfill_store.sources where dataset = ${catalog.id} and id = ${stream.source})
    ${overlapping} ${span ? sql`order by a.id desc` : sql``}`.execute(db);
  return rows.map(({ start, end, times }) => ({
    window: (span && spanOf(start, end)) ?? ALL_TIME,
    times: JSON.parse(times ?? 'null') as DistinctRows['servedTimes'],
  }));
}

/**
 * Counts rows as they were served, with their copies. For time whose latest complete answer went through a filter or a
 * `transform`, that answer's count stands in for the stored rows.
 */
export async function countServed(db: Db, catalog: Catalog, stream: StoredStream, span: Span | null, byKey: boolean) {
  let uncovered = [span ?? ALL_TIME];
  let asStored = uncovered;
  let count = 0;
  for (const { window, times } of await completeWindows(db, catalog, stream, span)) {
    const own = intersect(uncovered, [window]);
    uncovered = subtract(uncovered, [window]);
    if (!times) continue;
    asStored = subtract(asStored, own);
    for (const [at, rows] of times) {
      if (own.some((part) => (at === null ? encloses(part, window) : contains(part, at)))) count += rows;
    }
  }
  for (const part of asStored) count += await countStored(db, catalog, stream, span && part, byKey);
  return count;
}
