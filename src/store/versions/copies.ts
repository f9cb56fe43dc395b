import { sql } from 'kysely';
import { type AnswerInStream, liesOutside } from '../../history/answer.js';
import { copiesAfter, ONCE } from '../../history/copies.js';
import { servedBy, versionsOf } from '../catalog/catalog.js';
import { hashArray, hex, recordset, within } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';

/** Brings the counts of copies in line with an answer whose rows are stored. */
export async function updateCopies({ tx, catalog }: DatasetWrite, { stream, answer }: AnswerInStream): Promise<void> {
  const versions = versionsOf(catalog);
  const own = sql`${String(stream.id)}::text`;
  const counted = sql`
    select ${hex('row_hash')} as hash, (copies ->> ${own})::int as count from ${versions}
    where ${servedBy(stream)} and copies is not null and copies ->> ${own} is not null`;
  const repeatedKeys = [...answer.copies.keys()].flatMap((hash) => answer.rows.get(hash)?.keyHash ?? []);
  const { rows: found } = await sql<{ hash: string; count: number }>`
    ${counted} and ${within('at', answer.span)} union all ${counted} and at is null
    union all ${counted} and key_hash = any(${hashArray(repeatedKeys)})`.execute(tx);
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
