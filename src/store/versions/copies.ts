import { type RawBuilder, sql } from 'kysely';
import type { Row } from '../../core/row.js';
import { type AnswerInStream, liesOutside, mayBeComplete } from '../../history/answer.js';
import { copiesAfter, ONCE } from '../../history/copies.js';
import { servedBy, versionsOf } from '../catalog/catalog.js';
import { hashArray, hex, recordset, within } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { selectServed } from './stream-index.js';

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
  const columns = sql`${hex('row_hash')} as hash, (copies ->> ${own})::int as count`;
  const isCounted = sql`copies is not null and copies ->> ${own} is not null`;
  const repeatedKeys = [...answer.copies.keys()].flatMap((hash) => answer.rows.get(hash)?.keyHash ?? []);
  const keys = hashArray([...repeatedKeys, ...(mayHaveCopies ?? []).map(({ keyHash }) => keyHash)]);
  // Inside `is true`, the conditions leave the planner the index on keys alone.
  const ofKeys = sql`
    select ${columns} from ${versions}
    where gone_at is null and key_hash = any(${keys}) and (${servedBy(stream)} and ${isCounted}) is true`;
  const counted = (time: RawBuilder<unknown>) =>
    selectServed(catalog, stream, columns, sql`and ${isCounted} and ${time}`);
  const inWindow = sql`union all ${counted(within('at', answer.span))} union all ${counted(sql`at is null`)}`;
  const { rows: found } = await sql<{ hash: string; count: number }>`
    ${ofKeys} ${mayHaveCopies ? sql`` : inWindow}`.execute(tx);
  const stored = new Map(found.map(({ hash, count }) => [hash, count]));
  const changes = [...new Set([...stored.keys(), ...answer.copies.keys()])].flatMap((hash) => {
    const row = answer.rows.get(hash);
    if (!row) return [];
    const was = stored.get(hash) ?? 1;
    const count = copiesAfter(
      was,
      answer.copies.get(hash) ?? ONCE,
      mayBeComplete(answer) && !liesOutside(answer.span, row),
    );
    return count === was ? [] : [{ key: row.keyHash, hash, count }];
  });
  if (changes.length === 0) return;
  // `offset 0` makes each row a look-up by its key. In a join, the planner may read all rows of the source.
  await sql`
    update ${versions} v set copies = case when count = 1 then nullif(copies - ${own}, '{}')
      else coalesce(copies, '{}') || jsonb_build_object(${own}, count) end
    from ${recordset(changes, 'key uuid, hash uuid, count int')}, lateral (
      select ctid as address from ${versions}
      where gone_at is null and (key_hash, row_hash) = (key, hash) and (${servedBy(stream)}) is true offset 0) found
    where v.ctid = found.address`.execute(tx);
}
