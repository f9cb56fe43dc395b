// What is stored already, as far as storing one answer needs to know.
import { type RawBuilder, sql } from 'kysely';
import type { Row } from '../../core/row.js';
import type { Span } from '../../core/span.js';
import { type StoredStream, servedBy, versionsOf } from '../catalog/catalog.js';
import { hashArray, hex, instant, millis, recordset, within } from '../db/sql-values.js';
import type { Write } from '../db/transaction.js';

export interface HeldRow {
  /** Its `ctid`, which holds until this transaction changes the row. */
  readonly address: string;
  readonly source: number;
  readonly keyHash: string;
  readonly rowHash: string;
  readonly streams: readonly number[];
  readonly at: number | null;
  readonly answer: number;
  readonly seenAt: number;
  readonly goneAt: number | null;
  readonly hasDetail: boolean;
}

const COLUMNS = sql`ctid::text as address, source, ${hex('key_hash')} as "keyHash", ${hex('row_hash')} as "rowHash",
  streams, ${millis('at')} as at, answer, ${millis('seen_at')} as "seenAt", ${millis('gone_at')} as "goneAt",
  detail is not null as "hasDetail"`;

/** The stream's rows in the span. One with an unreadable time may lie anywhere in the window that brought it. */
function inSpan({ catalog }: Write, stream: StoredStream, span: Span | null): RawBuilder<unknown> {
  const served = sql`select ctid, * from ${versionsOf(catalog)} v where ${servedBy(stream)}`;
  if (!span) return sql`(${served}) held`;
  return sql`(${served} and ${within('at', span)} union all ${served} and at is null and (
    select asked_start < ${instant(span.end)} and asked_end > ${instant(span.start)}
    from backfill_store.answers a where (a.dataset, a.id) = (v.dataset, v.answer))) held`;
}

/** As one text, which costs far less than a result row for each. */
export async function readRowHashes(write: Write, stream: StoredStream, span: Span | null): Promise<string[]> {
  const { rows } = await sql<{ hashes: string | null }>`
    select string_agg(${hex('row_hash')}, ' ') as hashes from ${inSpan(write, stream, span)}`.execute(write.tx);
  return rows[0]?.hashes?.split(' ') ?? [];
}

export async function readByRowHash(write: Write, stream: StoredStream, span: Span | null, hashes: readonly string[]) {
  if (hashes.length === 0) return [];
  // Inside `is true`, the subquery is hashed once and not joined row by row.
  const { rows } = await sql<HeldRow>`
    select ${COLUMNS} from ${inSpan(write, stream, span)}
    where (row_hash in (select unnest(${hashArray(hashes)}))) is true`.execute(write.tx);
  return rows;
}

/** Every version that the keys have had, from any source. */
export async function readByKey({ tx, catalog }: Write, rows: readonly Row[]): Promise<HeldRow[]> {
  if (rows.length === 0) return [];
  const keys = hashArray(rows.map(({ keyHash }) => keyHash));
  const ofKeys = sql`select ${COLUMNS} from ${versionsOf(catalog)} where key_hash = any(${keys})`;
  return (await sql<HeldRow>`${ofKeys} and gone_at is null union all ${ofKeys} and gone_at is not null`.execute(tx))
    .rows;
}

/** Tells stored rows what their equals in an answer add: this stream, a detail page, or a volatile time that moved. */
export async function refresh({ tx, catalog }: Write, stream: StoredStream, pairs: readonly [HeldRow, Row][]) {
  const changes = pairs.flatMap(([held, { at, typed, mapped, detail, unreadable }]) => {
    const joins = !held.streams.includes(stream.id);
    const fills = detail !== null && !held.hasDetail;
    if (!joins && !fills && held.at === at) return [];
    const streams = joins ? [...held.streams, stream.id] : held.streams;
    return [{ address: held.address, at, streams, ...(fills && { typed, mapped, detail, unreadable }) }];
  });
  if (changes.length === 0) return;
  await sql`
    update ${versionsOf(catalog)} v set at = to_timestamp(u.at / 1000), streams = u.streams,
      typed = coalesce(u.typed, v.typed), detail = coalesce(u.detail, v.detail),
      mapped = case when u.detail is null then v.mapped else coalesce(u.mapped, v.mapped) end,
      unreadable = case when u.detail is null then v.unreadable else u.unreadable end
    from ${recordset(changes, 'address tid, at float8, streams int[], typed text[], mapped text, detail text, unreadable text')}
    where v.ctid = u.address`.execute(tx);
}

/** A row without a time belongs to the window that brought it. If this answer's window lies inside that, it takes over. */
export async function narrowWindows({ tx, catalog }: Write, answer: number, pairs: readonly [HeldRow, Row][]) {
  const undated = pairs.flatMap(([held]) => (held.at === null ? held : []));
  if (undated.length === 0) return;
  await sql`
    update ${versionsOf(catalog)} v set answer = narrow.id
    from backfill_store.answers narrow, backfill_store.answers wide
    where v.gone_at is null and v.key_hash = any(${hashArray(undated.map(({ keyHash }) => keyHash))})
      and (v.row_hash in (select unnest(${hashArray(undated.map(({ rowHash }) => rowHash))}))) is true
      and (narrow.dataset, narrow.id) = (${catalog.id}, ${answer}) and narrow.stream = any(v.streams)
      and (wide.dataset, wide.id) = (v.dataset, v.answer)
      and narrow.asked_start >= wide.asked_start and narrow.asked_end <= wide.asked_end
      and (narrow.asked_start, narrow.asked_end) <> (wide.asked_start, wide.asked_end)`.execute(tx);
}
