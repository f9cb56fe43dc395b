// The store's own indexes that a first load can do without until it ends, or until it has to look up a key. Building
// them over all rows takes a third of the time that adding to them row by row does.
import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Db } from '../db/database.js';
import { type Catalog, versionsOf } from './catalog.js';

type Partition = Pick<Catalog, 'id'>;

const LATE_INDEXES = [
  { ending: 'by_key', kind: 'unique index', definition: '(key_hash, row_hash, source) where gone_at is null' },
  { ending: 'by_valid_from', kind: 'index', definition: '(valid_from)' },
] as const;

export type LateIndex = (typeof LATE_INDEXES)[number];

const nameOf = ({ id }: Partition, { ending }: LateIndex) => `versions_${id}_${ending}`;

/** Tombstones, detail pages and the rows of further sources are looked up by key, also by commands that only read. */
export const mayIndexLate = ({ sources, deleted }: DatasetConfig): boolean =>
  sources.length === 1 && !sources[0]?.detail && !deleted;

export async function unbuiltLateIndexes(db: Db, partition: Partition): Promise<LateIndex[]> {
  const names = LATE_INDEXES.map((index) => nameOf(partition, index));
  const { rows } = await sql<{ name: string }>`
    select relname as name from pg_catalog.pg_class
    where relname = any(${names}::name[]) and relnamespace = 'backfill_store'::regnamespace`.execute(db);
  return LATE_INDEXES.filter((index) => !rows.some(({ name }) => name === nameOf(partition, index)));
}

export async function createLateIndex(tx: Db, partition: Partition, index: LateIndex): Promise<void> {
  await sql`
    create ${sql.raw(index.kind)} if not exists ${sql.id(nameOf(partition, index))}
    on ${versionsOf(partition)} ${sql.raw(index.definition)}`.execute(tx);
}

/** For a transaction that holds the dataset's lock. */
export async function ensureLateIndexes(tx: Db, partition: Partition): Promise<void> {
  for (const index of await unbuiltLateIndexes(tx, partition)) await createLateIndex(tx, partition, index);
}
