import { sql } from 'kysely';
import { unpackTexts } from '../../core/packed-texts.js';
import { versionsName, versionsOf } from '../catalog/catalog.js';
import { copyInto } from '../db/dialect.js';
import { recordset } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { type Additions, COPY_COLUMNS, encodeVersions } from './copy-format.js';

const FEWEST_ROWS_TO_COPY = 200;

type StampedAdditions = Additions & { readonly stamp: number };

const COLUMNS = `source int, answer int, stream int, stamp float8, id bigint, "keyHash" uuid, "rowHash" uuid, at float8,
  shown bool, deleted bool, typed text[], raw text, mapped text, detail text, unreadable text`;

const valuesOf = ({ stream, answer, stamp, rows, waiting }: StampedAdditions, lastId: number) =>
  rows.map((row, index) => ({
    source: stream.source,
    ...row,
    typed: unpackTexts(row.typed),
    stream: stream.id,
    answer,
    stamp,
    id: lastId + 1 + index,
    shown: !waiting.has(row),
  }));

/** The rows must be distinct, and not served yet. Under the dataset's lock, the unique index is only a guard. */
export async function insertVersions(write: DatasetWrite, all: readonly StampedAdditions[]): Promise<void> {
  const { tx, catalog } = write;
  let { lastVersionId } = write;
  const values = [];
  for (const additions of all) {
    if (additions.rows.length < FEWEST_ROWS_TO_COPY) values.push(...valuesOf(additions, lastVersionId));
    else {
      const chunks = encodeVersions({ ...write, stamp: additions.stamp, lastVersionId }, additions);
      await copyInto(tx, `${versionsName(catalog)} (${COPY_COLUMNS})`, chunks);
    }
    lastVersionId += additions.rows.length;
  }
  if (lastVersionId === write.lastVersionId) return;
  await sql`
    with counted as (update backfill_store.datasets set last_version_id = ${lastVersionId} where id = ${catalog.id})
    insert into ${versionsOf(catalog)} (${sql.raw(COPY_COLUMNS)})
    select ${catalog.id}, source, answer, array[stream], seen, id, "keyHash", "rowHash",
      to_timestamp(at / 1000), deleted, case when shown then 'current' else 'waiting' end,
      case when shown then 'new' end, case when shown then seen end, case when shown then seen end,
      case when shown then id end, typed, raw, mapped, detail, unreadable
    from ${recordset(values, COLUMNS)}, to_timestamp(stamp / 1000) as seen
    on conflict do nothing`.execute(tx);
}
