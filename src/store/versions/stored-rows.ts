// What is stored already, as far as storing one answer needs to know.

import { type RawBuilder, sql } from 'kysely';
import type { JoinedHashes } from '../../core/hash-index.js';
import { unpackTexts } from '../../core/packed-texts.js';
import type { Row } from '../../core/row.js';
import type { Span } from '../../core/span.js';
import type { AnswerInStream } from '../../history/answer.js';
import { type KnownRow, type RowUpdate, recordsMisses } from '../../history/answer-changes.js';
import type { StoredStream } from '../../history/streams.js';
import { versionsOf } from '../catalog/catalog.js';
import { hashArray, hex, millis, recordset, spanOf, spanValues } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { selectServed } from './stream-index.js';

export interface AddressedRow extends KnownRow {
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

/**
 * The rows that the stream `u.stream` of `u.source` serves from `u.first` to `u.last`, or at any time if those are null. One
 * with an unreadable time may lie anywhere in the window that brought it.
 */
function inWindow({ catalog }: DatasetWrite, columns: RawBuilder<unknown>): RawBuilder<unknown> {
  const stream = { id: sql`u.stream`, source: sql`u.source` };
  const start = sql`to_timestamp(coalesce(u.first, '-infinity') / 1000)`;
  const end = sql`to_timestamp(coalesce(u.last, 'infinity') / 1000)`;
  const dated = selectServed(catalog, stream, columns, sql`and at >= ${start} and at < ${end}`);
  const cameIn = sql`(
    select asked_start < ${end} and asked_end > ${start}
    from backfill_store.answers a where (a.dataset, a.id) = (v.dataset, v.answer))`;
  const undated = selectServed(catalog, stream, columns, sql`and at is null and (u.first is null or ${cameIn})`);
  return sql`(${dated} union all ${undated}) held`;
}

const windowsOf = (windows: readonly { stream: StoredStream; span: Span | null; needsRows?: boolean }[]) =>
  recordset(
    windows.map(({ stream, span, needsRows }) => ({
      stream: stream.id,
      source: stream.source,
      needsRows,
      ...spanValues(span),
    })),
    'stream int, source int, first float8, last float8, "needsRows" bool',
  );

/** The stream's rows in one window, for a `from` clause. */
export const rowsInWindow = (
  write: DatasetWrite,
  stream: StoredStream,
  span: Span | null,
  columns: RawBuilder<unknown>,
) => sql`${windowsOf([{ stream, span }])}, lateral ${inWindow(write, columns)}`;

export interface StoredWindow {
  /** Of the stream's rows in the window. */
  readonly hashes: JoinedHashes;
  /** The stream has any miss. */
  readonly hasMisses: boolean;
  /** The source has any row with copies, or any inherited one. */
  readonly hasCopies: boolean;
  readonly hasInherited: boolean;
}

/** What is stored for each answer's window. */
export async function readWindows(
  write: DatasetWrite,
  answers: readonly AnswerInStream[],
  { withHashes }: { readonly withHashes: boolean },
): Promise<StoredWindow[]> {
  const windows = answers.map((incoming) => ({
    stream: incoming.stream,
    span: incoming.answer.span,
    needsRows: withHashes && (incoming.answer.rows.size > 0 || recordsMisses(incoming)),
  }));
  const any = (from: RawBuilder<unknown>) => sql`(select true from ${from} limit 1) is not null`;
  const ofSource = sql`${versionsOf(write.catalog)} where source = u.source`;
  const { rows } = await sql<Omit<StoredWindow, 'hashes'> & { hashes: string | null }>`
    select (
        select string_agg(${hex('row_hash')}, '') from ${inWindow(write, sql`row_hash`)} where u."needsRows") as hashes,
      ${any(sql`backfill_store.misses where (dataset, stream) = (${write.catalog.id}, u.stream) order by row_hash`)} as "hasMisses",
      ${any(sql`${ofSource} and copies is not null`)} as "hasCopies",
      ${any(sql`${ofSource} and inherited`)} as "hasInherited"
    from ${windowsOf(windows)}`.execute(write.tx);
  return rows.map((row) => ({ ...row, hashes: row.hashes ?? '' }));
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
    select found.* from ${windowsOf([{ stream, span }])}, lateral (
      select ${COLUMNS} from ${inWindow(write, sql`ctid, *`)}
      where (row_hash in (select unnest(${hashArray(hashes)}))) is true) found`.execute(write.tx);
  return rows.map(fromSelected);
}

/** Every version that the keys have had, from any source. */
export async function readByKey(
  { tx, catalog }: DatasetWrite,
  rows: readonly Pick<Row, 'keyHash'>[],
): Promise<AddressedRow[]> {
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
      typed: typed === undefined ? null : unpackTexts(typed),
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
