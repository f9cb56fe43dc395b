import { type RawBuilder, sql } from 'kysely';
import type { Row } from '../../core/row.js';
import type { Span } from '../../core/span.js';
import type { StoredStream } from '../../history/streams.js';
import type { UnmissedRows } from '../../history/survivors.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { hashArray, millis, recordset } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { selectServed } from './stream-index.js';

export type Hashes = Pick<Row, 'keyHash' | 'rowHash'>;

export async function noteMisses(
  { tx, catalog }: DatasetWrite,
  stream: StoredStream,
  answer: number,
  rows: readonly Hashes[],
) {
  if (rows.length === 0) return;
  const hashes = rows.map(({ keyHash, rowHash }) => ({ key_hash: keyHash, row_hash: rowHash }));
  await sql`
    insert into backfill_store.misses (dataset, key_hash, row_hash, stream, answer)
    select ${catalog.id}, key_hash, row_hash, ${stream.id}, ${answer}
    from ${recordset(hashes, 'key_hash uuid, row_hash uuid')} on conflict do nothing`.execute(tx);
}

const ofRows = (rowHashes: readonly string[]) => sql<boolean>`row_hash = any(${hashArray(rowHashes)})`;

export async function clearMisses({ tx, catalog }: DatasetWrite, stream: StoredStream, rowHashes: readonly string[]) {
  await tx
    .deleteFrom('backfill_store.misses')
    .where('dataset', '=', catalog.id)
    .where('stream', '=', stream.id)
    .where(ofRows(rowHashes))
    .execute();
}

/** By the `ctid`s that this transaction read. */
export async function deleteMisses({ tx }: DatasetWrite, addresses: readonly string[]): Promise<void> {
  if (addresses.length === 0) return;
  await sql`delete from backfill_store.misses where ctid = any(${addresses}::tid[])`.execute(tx);
}

export async function settleMisses({ tx }: DatasetWrite, addresses: readonly string[]): Promise<void> {
  if (addresses.length === 0) return;
  await sql`update backfill_store.misses set is_settled = true where ctid = any(${addresses}::tid[])`.execute(tx);
}

/** For each span, the first and the last of the stream's rows in it that have no miss. A null span is a whole catalogue. */
export async function readUnmissed(
  db: Db,
  catalog: Catalog,
  stream: StoredStream,
  spans: readonly (Span | null)[],
): Promise<UnmissedRows[]> {
  const isUnmissed = sql`not exists (
    select from backfill_store.misses m
    where (m.dataset, m.key_hash, m.row_hash, m.stream) = (${catalog.id}, v.key_hash, v.row_hash, ${stream.id}) offset 0)`;
  const unmissed = (rest: RawBuilder<unknown>) =>
    selectServed(catalog, stream, sql`${millis('at')} as time`, sql`and ${isUnmissed} ${rest} limit 1`);
  if (spans.includes(null)) return [(await unmissed(sql``).execute(db)).rows.length > 0 ? { first: 0, last: 0 } : null];
  const inSpan = sql`and at >= to_timestamp(since / 1000) and at < to_timestamp(until / 1000)`;
  const bounds = (side: keyof Span) => spans.map((span) => String(span?.[side]));
  const { rows } = await sql<{ first: number | null; last: number }>`
    select (select min(time) from ${unmissed(sql`${inSpan} order by at`)} oldest) as first,
      (select max(time) from ${unmissed(sql`${inSpan} order by at desc`)} newest) as last
    from unnest(${bounds('start')}::float8[], ${bounds('end')}::float8[]) as span(since, until)`.execute(db);
  return rows.map(({ first, last }) => (first === null ? null : { first, last }));
}
