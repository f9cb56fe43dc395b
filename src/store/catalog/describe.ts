import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { type Description, readDescription, writeDescription } from '../../config/description.js';
import type { Db } from '../db/database.js';
import { WITH_STREAM } from '../ledger/answer-joins.js';
import type { Catalog } from './catalog.js';

/** Stores what reading the dataset needs of its config. */
export async function storeDescription(tx: Db, { id }: Catalog, dataset: DatasetConfig): Promise<void> {
  await sql`
    update backfill_store.datasets set description = wanted::json
    from (select ${writeDescription(dataset)}::text as wanted) w
    where id = ${id} and description::text is distinct from wanted`.execute(tx);
}

export async function storedNames(db: Db): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select name from backfill_store.datasets order by id`.execute(db);
  return rows.map(({ name }) => name);
}

/** Null for a dataset that only release 1.0.0 has written. */
export async function storedDescription(db: Db, { id }: Catalog): Promise<Description | null> {
  const { rows } = await sql<{ text: string | null }>`
    select description::text as text from backfill_store.datasets where id = ${id}`.execute(db);
  return rows[0]?.text ? readDescription(rows[0].text) : null;
}

/** What the answers and the ledger show of the sources: only an archive is asked for a start, and a catalogue covers no time. */
export async function inferDescription(db: Db, { id, identity, sources, streams }: Catalog): Promise<Description> {
  const { rows } = await sql<{ source: number; kind: 'archive' | 'feed' | 'catalogue' }>`
    select t.source, case
      when bool_and(coalesce(isfinite(a.asked_start), false)) then 'archive'
      when bool_or(l.window_end is not null) then 'feed'
      else 'catalogue' end as kind
    from backfill_store.answers a ${WITH_STREAM}
    left join lateral (select * from backfill_store.ledger where (dataset, answer) = (a.dataset, a.id) offset 0) l on true
    where a.dataset = ${id} group by t.source`.execute(db);
  const first = identity.sources[sources[0]?.name ?? ''];
  return {
    time: first?.time,
    timezone: first?.timezone ?? 'UTC',
    sources: sources.map(({ id, name }) => ({
      name,
      kind: rows.find(({ source }) => source === id)?.kind ?? (identity.sources[name]?.time ? 'archive' : 'catalogue'),
      partitionNames: identity.sources[name]?.partitionNames ?? [],
      partitions: streams
        .filter(({ source }) => source === id)
        .map(({ partition, values }) => ({ label: partition, values })),
    })),
  };
}
