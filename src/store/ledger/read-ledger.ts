// Reads the findings of the latest verdicts under each source's stored query, oldest answer first.

import { type RawBuilder, sql } from 'kysely';
import type { StampedEntry } from '../../coverage/fold.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { millis, spanOf } from '../db/sql-values.js';
import { WITH_FINDINGS } from './answer-joins.js';

export type StoredEntry = StampedEntry & { readonly stream: number };

interface FindingRow extends Omit<StoredEntry, 'span' | 'asked' | 'bytes' | 'reach'> {
  readonly position: number;
  readonly start: number | null;
  readonly end: number | null;
  readonly askedStart: number | null;
  readonly askedEnd: number | null;
  readonly bytes: number | null;
  readonly reach: number | null;
}

/** Each of the streams as `t`, with its source as `s` and any fold as `f`. `offset 0` keeps the order of the joins. */
export const streamsWithFolds = (catalog: Catalog, streams: readonly number[]): RawBuilder<unknown> => sql`
  unnest(${streams}::int[]) as wanted
  cross join lateral (select * from backfill_store.streams where (dataset, id) = (${catalog.id}, wanted) offset 0) t
  cross join lateral (select epoch from backfill_store.sources where (dataset, id) = (t.dataset, t.source) offset 0) s
  left join lateral (
    select * from backfill_store.folds where (dataset, stream, epoch) = (t.dataset, t.id, s.epoch) offset 0) f on true`;

/** The answers of `streamsWithFolds` that are in no fold. */
export const UNFOLDED_ANSWERS = sql`
  backfill_store.answers where (dataset, stream, epoch) = (t.dataset, t.id, s.epoch) and id > coalesce(f.last_answer, 0)`;

/** `answers` is a list of tables, of which `a` has the answers. */
async function readEntries(db: Db, answers: RawBuilder<unknown>): Promise<StoredEntry[]> {
  const { rows } = await sql<FindingRow>`
    select a.id as answer, a.run, a.stream, a.rows, a.bytes, a.reach, l.position, l.outcome, l.evidence, l.kinds,
      ${millis('l.window_start')} as start, ${millis('l.window_end')} as "end",
      ${millis('a.asked_start')} as "askedStart", ${millis('a.asked_end')} as "askedEnd",
      ${millis('a.asked_at')} as "askedAt", ${millis('a.asked_after')} as "askedAfter",
      ${millis('a.stored_at')} as "storedAt"
    from ${answers} ${WITH_FINDINGS}`.execute(db);
  return rows
    .sort((a, b) => a.answer - b.answer || a.position - b.position)
    .map((row) => ({
      answer: row.answer,
      run: row.run,
      stream: row.stream,
      span: spanOf(row.start, row.end),
      asked: spanOf(row.askedStart, row.askedEnd),
      outcome: row.outcome,
      evidence: row.evidence,
      kinds: row.kinds ?? [],
      rows: row.rows,
      bytes: row.bytes ?? undefined,
      reach: row.reach ?? undefined,
      askedAt: row.askedAt,
      askedAfter: row.askedAfter,
      storedAt: row.storedAt,
    }));
}

export const readWholeLedger = (db: Db, catalog: Catalog, streams: readonly number[]): Promise<StoredEntry[]> =>
  readEntries(
    db,
    sql`${streamsWithFolds(catalog, streams)}, lateral (
      select * from backfill_store.answers where (dataset, stream, epoch) = (t.dataset, t.id, s.epoch) offset 0) a`,
  );

/** JSON has no infinity, but a number that is too large is read as one. */
export const encodeFold = (entries: readonly StoredEntry[]): string =>
  JSON.stringify(entries, (_, value) => (value === Infinity || value === -Infinity ? [value > 0] : value)).replace(
    /("(?:start|end|age|askedAt)":)\[(true|false)\]/g,
    (_, key, isPositive) => `${key}${isPositive === 'true' ? '' : '-'}1e999`,
  );

/** Each stream's fold, and its answers since. Within a stream, the oldest comes first. */
export async function readFoldedLedger(db: Db, catalog: Catalog, streams: readonly number[]): Promise<StoredEntry[]> {
  if (streams.length === 0) return [];
  const withFolds = streamsWithFolds(catalog, streams);
  const { rows } = await sql<{ entries: string }>`
    select f.entries from ${withFolds} where f.entries is not null`.execute(db);
  const since = await readEntries(db, sql`${withFolds}, lateral (select * from ${UNFOLDED_ANSWERS} offset 0) a`);
  return rows.flatMap(({ entries }): StoredEntry[] => JSON.parse(entries)).concat(since);
}

/** The entries of the answers whose `column` has one of the values, folded or not. */
export async function readLedgerBy(db: Db, catalog: Catalog, column: 'id' | 'run', values: readonly number[]) {
  if (values.length === 0) return [];
  return readEntries(
    db,
    sql`unnest(${values}::int[]) as wanted, lateral (
      select * from backfill_store.answers a where (dataset, ${sql.id(column)}) = (${catalog.id}, wanted) and epoch = (
        select (select epoch from backfill_store.sources where (dataset, id) = (t.dataset, t.source))
        from backfill_store.streams t where (dataset, id) = (a.dataset, a.stream)) offset 0) a`,
  );
}
