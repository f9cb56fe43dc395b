// Gives stored rows the identities in the table that `rederive` fills.

import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { configRules } from '../../history/rules.js';
import { findSource, versionsOf } from '../catalog/catalog.js';
import { hex, instant } from '../db/sql-values.js';
import { type DatasetWrite, planFreely } from '../db/transaction.js';
import { forgetFolds } from '../ledger/folds.js';
import { reopenServedRows } from './rederive.js';
import { settleKeys } from './settling.js';

export interface Regrouping {
  readonly count: number;
  /** For a few groups, some of their rows as they were stored. */
  readonly examples: readonly (readonly { readonly raw: string; readonly stream: number }[])[];
}

const EXAMPLES = 3;

/** The keys under which current rows come together (`merge`), or those whose current rows go apart (`part`). */
export async function findRegrouped({ tx, catalog }: DatasetWrite, how: 'merge' | 'part'): Promise<Regrouping> {
  const [group, other] = (how === 'merge' ? ['r.key_hash', 'v.key_hash'] : ['v.key_hash', 'r.key_hash']).map(sql.ref);
  const equalRows = how === 'merge' ? sql`or count(distinct r.row_hash) < count(*)` : sql``;
  const { rows } = await sql<{ count: number; ids: string[] }>`
    select count(*) over ()::float8 as count, (array_agg(v.id order by v.id))[1:${sql.lit(EXAMPLES)}] as ids
    from ${versionsOf(catalog)} v join rederived r using (id) where v.state = 'current'
    group by ${group} having count(distinct ${other}) > 1 ${equalRows}
    order by min(v.id) limit ${sql.lit(EXAMPLES)}`.execute(tx);
  const { rows: samples } = await sql<{ id: string; raw: string; stream: number }>`
    select id, raw, streams[1] as stream from ${versionsOf(catalog)}
    where id = any(${rows.flatMap(({ ids }) => ids)}::bigint[]) order by id`.execute(tx);
  return {
    count: rows[0]?.count ?? 0,
    examples: rows.map(({ ids }) => samples.filter(({ id }) => ids.includes(id))),
  };
}

/** Gives every row its new hashes. Of served rows that are now equal, the oldest stays and takes all their streams. */
async function rehash({ tx, catalog, stamp }: DatasetWrite): Promise<void> {
  const versions = versionsOf(catalog);
  await sql`
    create temporary table equal_rows on commit drop as
    select (array_agg(v.id order by v.state <> 'current', v.first_seen, v.id))[1] as keeper, array_agg(distinct v.id) as ids,
      array_agg(distinct stream) as streams
    from ${versions} v join rederived r using (id), unnest(v.streams) as stream
    where v.gone_at is null group by v.source, r.key_hash, r.row_hash having count(distinct v.id) > 1`.execute(tx);
  await sql`
    update ${versions} v set copies = c.copies from (
      select keeper, jsonb_object_agg(stream, copies) as copies from (
        select e.keeper, stream, sum(coalesce((v.copies ->> stream::text)::int, 1)) as copies
        from (select keeper, unnest(ids) as id from equal_rows) e join ${versions} v using (id), unnest(v.streams) as stream
        where v.state = 'current' group by 1, 2) counted
      where copies > 1 group by keeper) c
    where v.id = c.keeper`.execute(tx);
  await sql`
    update ${versions} v set gone_at = ${instant(stamp)}, merged = true,
      valid_to = case when state = 'current' then ${instant(stamp)} else valid_to end,
      state = case state when 'current' then 'withdrawn' when 'waiting' then 'hidden' else state end
    from (select keeper, unnest(ids) as id from equal_rows) e where v.id = e.id and e.id <> e.keeper`.execute(tx);
  await sql`update ${versions} v set streams = e.streams from equal_rows e where v.id = e.keeper`.execute(tx);

  // The rows are deleted and inserted again, since a row's new hashes may be those that another still has.
  await sql`
    create temporary table rehashed_misses on commit drop as
    select m.dataset, r.key_hash, r.row_hash, m.stream, m.answer, m.is_settled
    from backfill_store.misses m
    join ${versions} v on (v.dataset, v.key_hash, v.row_hash) = (m.dataset, m.key_hash, m.row_hash)
    join rederived r using (id)
    where v.gone_at is null and m.stream = any(v.streams) and v.id not in (select keeper from equal_rows);
    delete from backfill_store.misses where dataset = ${sql.lit(catalog.id)};
    insert into backfill_store.misses select * from rehashed_misses;

    create temporary table rehashed on commit drop as
    select v.dataset, v.source, v.id, r.key_hash, r.row_hash, r.at, v.seen_at, v.gone_at, v.valid_from, v.valid_to,
      v.first_seen, v.record_id, v.answer, r.deleted, v.state, v.change, v.streams, r.typed,
      coalesce(r.raw, v.raw) as raw, r.mapped, coalesce(r.detail, v.detail) as detail, r.unreadable, v.inherited, v.merged, v.copies
    from ${versions} v join rederived r using (id)
    where coalesce(r.raw, r.detail) is not null or (v.key_hash, v.row_hash, v.at, v.deleted, v.typed, v.mapped, v.unreadable)
      is distinct from (r.key_hash, r.row_hash, r.at, r.deleted, r.typed, r.mapped, r.unreadable);
    delete from ${versions} where id in (select id from rehashed);
    insert into ${versions} (dataset, source, id, key_hash, row_hash, at, seen_at, gone_at, valid_from, valid_to,
      first_seen, record_id, answer, deleted, state, change, streams, typed, raw, mapped, detail, unreadable,
      inherited, merged, copies)
    select * from rehashed order by id;
    drop table equal_rows, rehashed_misses, rehashed`.execute(tx);
}

/** Runs `rehash`. A row that an earlier rekey merged into one that is still served comes back if the two now differ. */
async function rehashAndUnmerge(write: DatasetWrite): Promise<void> {
  const versions = versionsOf(write.catalog);
  const isServedEqual = sql`s.gone_at is null and (s.source, s.key_hash, s.row_hash) = (v.source, v.key_hash, v.row_hash)`;
  await sql`
    create temporary table merged_rows on commit drop as
    select v.id, s.id as keeper from ${versions} v join ${versions} s on ${isServedEqual} where v.merged`.execute(
    write.tx,
  );
  await rehash(write);
  // Until the next answer counts them, the rows of a group that parts are taken as served once.
  await sql`
    delete from merged_rows m using ${versions} v join ${versions} s on ${isServedEqual} where v.id = m.id;
    update ${versions} set copies = null where id in (select keeper from merged_rows);
    update ${versions} set gone_at = null, merged = null where id in (
      select min(id) from ${versions} join merged_rows using (id) group by source, key_hash, row_hash);
    drop table merged_rows`.execute(write.tx);
}

/** In batches, the keys that have any version other than one current row. */
async function* keysToSettle({ tx, catalog }: DatasetWrite): AsyncGenerator<string[]> {
  await sql`
    declare unsettled no scroll cursor for
    select ${hex('key_hash')} as key from ${versionsOf(catalog)} group by key_hash
    having bool_or(gone_at is null) and (count(*) > 1 or bool_or(state <> 'current' or deleted))`.execute(tx);
  for (;;) {
    const { rows } = await sql<{ key: string }>`fetch 2000 from unsettled`.execute(tx);
    if (rows.length === 0) break;
    yield rows.map(({ key }) => key);
  }
  await sql`close unsettled`.execute(tx);
}

/** Gives every row its new hashes, and decides afresh which rows of a key are shown. */
export async function regroup(write: DatasetWrite, dataset: DatasetConfig): Promise<void> {
  const { tx, catalog, stamp } = write;
  await planFreely(tx, async () => {
    await rehashAndUnmerge(write);
    await reopenServedRows(write);
  });
  // Withdrawals are held for a later run, which can fetch the evidence.
  const rules = configRules(dataset, catalog, stamp);
  for await (const keys of keysToSettle(write)) {
    await settleKeys(write, dataset, keys, { rules, runStartedAt: stamp, withoutRefetch: true });
  }
}

export async function countRecords({ tx, catalog }: DatasetWrite): Promise<{ records: number; sharedKeys: number }> {
  const { rows } = await sql<{ records: number; sharedKeys: number }>`
    select coalesce(sum(rows), 0)::float8 as records, (count(*) filter (where rows > 1))::float8 as "sharedKeys"
    from (select count(*) as rows from ${versionsOf(catalog)} where state = 'current' group by key_hash) keys`.execute(
    tx,
  );
  return rows[0] ?? { records: 0, sharedKeys: 0 };
}

/**
 * If rows now compare differently, voids the answers of which equal rows were stored once, so that the next update asks
 * again. It leaves those that cannot be asked for. To be called between `rederive` and `regroup`.
 */
export async function voidThinnedAnswers(write: DatasetWrite, dataset: DatasetConfig, now: number) {
  const { tx, catalog } = write;
  await forgetFolds(write);
  let count = 0;
  for (const source of dataset.sources.filter(({ hasWindows }) => hasWindows)) {
    const id = findSource(catalog, source.name)?.id ?? 0;
    // Under `exists`, Postgres expects an early match and joins every row with every other. A count gets a hash join.
    const { rows } = await sql`
      update backfill_store.answers a set epoch = -1
      from backfill_store.streams t join backfill_store.sources s on (s.dataset, s.id) = (t.dataset, t.source)
      where (t.dataset, t.source) = (${catalog.id}, ${id}) and (a.dataset, a.stream, a.epoch) = (t.dataset, t.id, s.epoch)
        and a.distinct_rows < a.rows and a.asked_start >= ${instant(source.covers ? now - source.covers : -Infinity)}
        and 0 < (
          select count(*) from ${versionsOf(catalog)} v join rederived r using (id)
          where v.source = ${id} and v.row_hash <> r.row_hash)
      returning 1`.execute(tx);
    count += rows.length;
  }
  return count;
}

/** How many answers had rows that were dropped as equal to others. */
export async function countThinnedAnswers({ tx, catalog }: DatasetWrite): Promise<number> {
  const { rows } = await sql<{ count: number }>`
    select count(*)::float8 as count from backfill_store.answers
    where dataset = ${catalog.id} and distinct_rows < rows`.execute(tx);
  return rows[0]?.count ?? 0;
}
