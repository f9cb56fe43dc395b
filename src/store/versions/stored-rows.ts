// What is stored already, as far as storing one answer needs to know.

import { type RawBuilder, sql } from 'kysely';
import type { Row } from '../../core/row.js';
import type { Span } from '../../core/span.js';
import type { KnownRow, RowUpdate } from '../../history/answer-changes.js';
import type { StoredStream } from '../../history/streams.js';
import { servedBy, versionsOf } from '../catalog/catalog.js';
import { hashArray, hex, instant, millis, recordset, spanOf, within } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';

interface AddressedRow extends KnownRow {
  /** Its `ctid`, which holds until this transaction changes the row. */
  readonly address: string;
}

type SelectedRow = Omit<AddressedRow, 'cameIn'> & { readonly window: [number | null, number | null] | null };

const fromSelected = (row: SelectedRow): AddressedRow =>
  Object.assign(row, { cameIn: row.window && spanOf(...row.window) });

const COLUMNS = sql`ctid::text as address, source, ${hex('key_hash')} as "keyHash", ${hex('row_hash')} as "rowHash",
  streams, ${millis('at')} as at, answer, ${millis('seen_at')} as "seenAt", ${millis('gone_at')} as "goneAt",
  detail is not null as "hasDetail", case when at is null then (
    select array[${millis('asked_start')}, ${millis('asked_end')}] from backfill_store.answers a
    where (a.dataset, a.id) = (held.dataset, held.answer)) end as "window"`;

/** The stream's rows in the span. One with an unreadable time may lie anywhere in the window that brought it. */
function inSpan({ catalog }: DatasetWrite, stream: StoredStream, span: Span | null): RawBuilder<unknown> {
  const served = sql`select ctid, * from ${versionsOf(catalog)} v where ${servedBy(stream)}`;
  if (!span) return sql`(${served}) held`;
  return sql`(${served} and ${within('at', span)} union all ${served} and at is null and (
    select asked_start < ${instant(span.end)} and asked_end > ${instant(span.start)}
    from backfill_store.answers a where (a.dataset, a.id) = (v.dataset, v.answer))) held`;
}

/** As one text, which costs far less than a result row for each. */
export async function readRowHashes(write: DatasetWrite, stream: StoredStream, span: Span | null): Promise<string[]> {
  const { rows } = await sql<{ hashes: string | null }>`
    select string_agg(${hex('row_hash')}, ' ') as hashes from ${inSpan(write, stream, span)}`.execute(write.tx);
  return rows[0]?.hashes?.split(' ') ?? [];
}

export async function readByRowHash(
  write: DatasetWrite,
  stream: StoredStream,
  span: Span | null,
  hashes: readonly string[],
) {
  if (hashes.length === 0) return [];
  // Inside `is true`, the subquery is hashed once and not joined row by row.
  const { rows } = await sql<SelectedRow>`
    select ${COLUMNS} from ${inSpan(write, stream, span)}
    where (row_hash in (select unnest(${hashArray(hashes)}))) is true`.execute(write.tx);
  return rows.map(fromSelected);
}

/** Every version that the keys have had, from any source. */
export async function readByKey({ tx, catalog }: DatasetWrite, rows: readonly Row[]): Promise<AddressedRow[]> {
  if (rows.length === 0) return [];
  const keys = hashArray(rows.map(({ keyHash }) => keyHash));
  const ofKeys = sql`select ${COLUMNS} from ${versionsOf(catalog)} held where key_hash = any(${keys})`;
  return (
    await sql<SelectedRow>`${ofKeys} and gone_at is null union all ${ofKeys} and gone_at is not null`.execute(tx)
  ).rows.map(fromSelected);
}

export async function updateRows(
  { tx, catalog }: DatasetWrite,
  answer: number,
  updates: readonly RowUpdate<AddressedRow>[],
) {
  if (updates.length === 0) return;
  const changes = updates.map(({ known, at, streams, withDetail, movesToAnswer }) => {
    const { typed, mapped, detail, unreadable } = withDetail ?? {};
    return {
      address: known.address,
      answer: movesToAnswer ? answer : known.answer,
      at,
      streams,
      typed,
      mapped,
      detail,
      unreadable,
    };
  });
  const columns =
    'address tid, answer int, at float8, streams int[], typed text[], mapped text, detail text, unreadable text';
  await sql`
    update ${versionsOf(catalog)} v set answer = u.answer, at = to_timestamp(u.at / 1000), streams = u.streams,
      typed = coalesce(u.typed, v.typed), detail = coalesce(u.detail, v.detail),
      mapped = case when u.detail is null then v.mapped else coalesce(u.mapped, v.mapped) end,
      unreadable = case when u.detail is null then v.unreadable else u.unreadable end
    from ${recordset(changes, columns)} where v.ctid = u.address`.execute(tx);
}
