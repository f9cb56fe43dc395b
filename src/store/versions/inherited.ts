// One query never withdraws the rows of another. A row that an earlier query brought is inherited: no answer can miss
// it until the present query has served its key.
import { sql } from 'kysely';
import type { Warning } from '../../core/events.js';
import type { Row } from '../../core/row.js';
import type { FinishedAnswer } from '../../history/answer.js';
import type { StoredStream } from '../../history/streams.js';
import { type Catalog, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { hashArray, hex } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import type { Hashes } from './misses.js';

export async function markInherited({ tx, catalog }: DatasetWrite, source: number): Promise<void> {
  await sql`
    update ${versionsOf(catalog)} set inherited = true
    where gone_at is null and source = ${source} and inherited is null`.execute(tx);
}

/** Makes the inherited rows of the answer's keys the stream's own. Gives those of them that the answer lacks. */
export async function claimInherited(
  { tx, catalog }: DatasetWrite,
  stream: StoredStream,
  { rows }: FinishedAnswer,
): Promise<Hashes[]> {
  if (rows.size === 0) return [];
  const versions = versionsOf(catalog);
  // Inside `is true`, the conditions leave the planner the index on keys alone.
  const claimed = await sql<Hashes>`
    update ${versions} set inherited = null, streams = array[${stream.id}::int]
    where gone_at is null and key_hash = any(${hashArray(rows.all.map(({ keyHash }) => keyHash))})
      and (inherited and source = ${stream.source}) is true
    returning ${hex('key_hash')} as "keyHash", ${hex('row_hash')} as "rowHash"`.execute(tx);
  return claimed.rows.filter(({ rowHash }) => !rows.has(rowHash));
}

export async function countInherited(db: Db, catalog: Catalog, source: number): Promise<number> {
  const { rows } = await sql<{ count: number }>`
    select count(*)::float8 as count from ${versionsOf(catalog)}
    where inherited and source = ${source} and state = 'current'`.execute(db);
  return rows[0]?.count ?? 0;
}

export const inheritedWarnings = (source: string, count: number): Warning[] =>
  count === 0
    ? []
    : [
        {
          code: 'earlier_query',
          message: `${source}: ${count} stored records came from an earlier query, and this one has not served them. They stay. To keep two queries apart, give each its own \`dataset\`.`,
        },
      ];

/** Counts the distinct rows that the source has stored as they are, and those whose key it has not stored. */
export async function recognise(db: Db, catalog: Catalog, source: number, served: readonly Row[]) {
  const { rows } = await sql<Hashes>`
    select ${hex('key_hash')} as "keyHash", ${hex('row_hash')} as "rowHash" from ${versionsOf(catalog)}
    where gone_at is null and key_hash = any(${hashArray(served.map(({ keyHash }) => keyHash))})
      and (source = ${source} and inherited is null) is true`.execute(db);
  const keys = new Set(rows.map(({ keyHash }) => keyHash));
  const hashes = new Set(served.map(({ rowHash }) => rowHash));
  return {
    equal: rows.filter(({ rowHash }) => hashes.has(rowHash)).length,
    unknown: served.filter(({ keyHash }) => !keys.has(keyHash)).length,
  };
}
