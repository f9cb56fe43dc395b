import { sql } from 'kysely';
import { versionsName, versionsOf } from '../catalog/catalog.js';
import { copyInto } from '../db/dialect.js';
import { instant, recordset } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { type Additions, COPY_COLUMNS, encodeVersions } from './copy-format.js';

const FEWEST_ROWS_TO_COPY = 200;

async function insert(
  { tx, catalog, stamp, lastVersionId }: DatasetWrite,
  { stream, answer, rows, waiting }: Additions,
) {
  const values = rows.map((row, index) => ({ ...row, id: lastVersionId + 1 + index, shown: !waiting.has(row) }));
  const columns =
    'id bigint, "keyHash" uuid, "rowHash" uuid, at float8, shown bool, deleted bool, typed text[], raw text, mapped text, detail text, unreadable text';
  await sql`
    insert into ${versionsOf(catalog)} (${sql.raw(COPY_COLUMNS)})
    select ${catalog.id}, ${stream.source}, ${answer}, ${[stream.id]}, stamp, id, "keyHash", "rowHash",
      to_timestamp(at / 1000), deleted, case when shown then 'current' else 'waiting' end,
      case when shown then 'new' end, case when shown then stamp end, case when shown then stamp end,
      case when shown then id end, typed, raw, mapped, detail, unreadable
    from ${recordset(values, columns)}, ${instant(stamp)} as stamp
    on conflict (key_hash, row_hash, source, dataset) where gone_at is null do nothing`.execute(tx);
}

/** The rows must be distinct, and not served yet. Under the dataset's lock, the unique index is only a guard. */
export async function insertVersions(write: DatasetWrite, additions: Additions): Promise<void> {
  const { tx, catalog, lastVersionId } = write;
  if (additions.rows.length === 0) return;
  if (additions.rows.length < FEWEST_ROWS_TO_COPY) await insert(write, additions);
  else await copyInto(tx, `${versionsName(catalog)} (${COPY_COLUMNS})`, encodeVersions(write, additions));
  await tx
    .updateTable('backfill_store.datasets')
    .set({ last_version_id: String(lastVersionId + additions.rows.length) })
    .where('id', '=', catalog.id)
    .execute();
}
