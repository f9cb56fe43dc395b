import { sql } from 'kysely';
import type { Row } from '../../core/row.js';
import { type AnswerInStream, liesOutside } from '../../history/answer.js';
import { copiesAfter, ONCE } from '../../history/copies.js';
import { servedBy, versionsOf } from '../catalog/catalog.js';
import { hashArray, hex, recordset, within } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';

/**
 * Brings the counts of copies in line with an answer whose rows are stored. `mayHaveCopies` saves a search of the whole
 * window, where it is known which of its rows may have a count.
 */
export async function updateCopies(
  { tx, catalog }: DatasetWrite,
  { stream, answer }: AnswerInStream,
  mayHaveCopies?: readonly Pick<Row, 'keyHash'>[],
): Promise<void> {
  const versions = versionsOf(catalog);
  const own = sql`${String(stream.id)}::text`;
  const select = sql`select ${hex('row_hash')} as hash, (copies ->> ${own})::int as count from ${versions}`;
  const isCounted = sql`${servedBy(stream)} and copies is not null and copies ->> ${own} is not null`;
  const repeatedKeys = [...answer.copies.keys()].flatMap((hash) => answer.rows.get(hash)?.keyHash ?? []);
  const keys = hashArray([...repeatedKeys, ...(mayHaveCopies ?? []).map(({ keyHash }) => keyHash)]);
  // Inside `is true`, the conditions leave the planner the index on keys alone.
  const ofKeys = sql`${select} where gone_at is null and key_hash = any(${keys}) and (${isCounted}) is true`;
  const counted = sql`${select} where ${isCounted}`;
  const inWindow = sql`union all ${counted} and ${within('at', answer.span)} union all ${counted} and at is null`;
  const { rows: found } = await sql<{ hash: string; count: number }>`
    ${ofKeys} ${mayHaveCopies ? sql`` : inWindow}`.execute(tx);
  const stored = new Map(found.map(({ hash, count }) => [hash, count]));
  const hasEnded = answer.finding.outcome === 'pending' || answer.finding.outcome === 'complete';
  const changes = [...new Set([...stored.keys(), ...answer.copies.keys()])].flatMap((hash) => {
    const row = answer.rows.get(hash);
    if (!row) return [];
    const was = stored.get(hash) ?? 1;
    const count = copiesAfter(was, answer.copies.get(hash) ?? ONCE, hasEnded && !liesOutside(answer.span, row));
    return count === was ? [] : [{ key: row.keyHash, hash, count }];
  });
  if (changes.length === 0) return;
  await sql`
    update ${versions} set copies = case when count = 1 then nullif(copies - ${own}, '{}')
      else coalesce(copies, '{}') || jsonb_build_object(${own}, count) end
    from ${recordset(changes, 'key uuid, hash uuid, count int')}
    where ${servedBy(stream)} and (key_hash, row_hash) = (key, hash)`.execute(tx);
}
