import { sql } from 'kysely';

import type { StoredStream } from '../../history/streams.js';
import type { Database } from '../db/database.js';
import { hashArray, recordset } from '../db/sql-values.js';
import type { Write } from '../db/transaction.js';

interface Hashes {
  readonly keyHash: string;
  readonly rowHash: string;
}

export async function noteMisses(
  { tx, catalog }: Write,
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

export async function hasMisses({ tx, catalog }: Write, stream: StoredStream): Promise<boolean> {
  const { rows } = await sql`
    select from backfill_store.misses where dataset = ${catalog.id} and stream = ${stream.id} limit 1`.execute(tx);
  return rows.length > 0;
}

const ofRows = ({ catalog }: Write, stream: StoredStream, rowHashes: readonly string[]) =>
  sql`dataset = ${catalog.id} and stream = ${stream.id} and row_hash = any(${hashArray(rowHashes)})`;

export async function clearMisses(write: Write, stream: StoredStream, rowHashes: readonly string[]): Promise<void> {
  await sql`delete from backfill_store.misses where ${ofRows(write, stream, rowHashes)}`.execute(write.tx);
}

export async function anyMissedBy(write: Write, stream: StoredStream, rowHashes: readonly string[], answers: number[]) {
  const { rows } = await sql`
    select from backfill_store.misses where ${ofRows(write, stream, rowHashes)} and answer = any(${answers}) limit 1
  `.execute(write.tx);
  return rows.length > 0;
}

/** By the `ctid`s that this transaction read. */
export async function deleteMisses({ tx }: Write, addresses: readonly string[]): Promise<void> {
  if (addresses.length === 0) return;
  await sql`delete from backfill_store.misses where ctid = any(${addresses}::tid[])`.execute(tx);
}

/** Misses come and go in bulk, and the embedded database has no autovacuum. */
export async function vacuumMisses({ kind, db }: Database): Promise<void> {
  if (kind === 'embedded') await sql`vacuum backfill_store.misses`.execute(db);
}
