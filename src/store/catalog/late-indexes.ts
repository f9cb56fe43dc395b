// The store's own indexes that a first load can do without until it ends, or until it has to look up a key. Building
// them over all rows takes a third of the time that adding to them row by row does.
import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Db } from '../db/database.js';
import { type Catalog, versionsOf } from './catalog.js';

type DatasetId = Pick<Catalog, 'id'>;

const KEY_INDEX = 'by_key';

const LATE_INDEXES = [
  { ending: KEY_INDEX, kind: 'unique index', definition: '(key_hash, row_hash, source) where gone_at is null' },
  { ending: 'by_valid_from', kind: 'index', definition: '(valid_from)' },
] as const;

export type LateIndex = (typeof LATE_INDEXES)[number];

const nameOf = ({ id }: DatasetId, { ending }: LateIndex) => `versions_${id}_${ending}`;

/** For a statement on `datasets`: whether the row's dataset has its index of keys. */
export const HAS_KEY_INDEX = sql`to_regclass('backfill_store.versions_' || id || ${sql.lit(`_${KEY_INDEX}`)}) is not null`;

/** Tombstones, detail pages and the rows of further sources are looked up by key, also by commands that only read. */
export const mayIndexLate = ({ sources, deleted }: DatasetConfig): boolean =>
  sources.length === 1 && !sources[0]?.detail && !deleted;

export async function unbuiltLateIndexes(db: Db, dataset: DatasetId): Promise<LateIndex[]> {
  const names = LATE_INDEXES.map((index) => nameOf(dataset, index));
  const { rows } = await sql<{ name: string }>`
    select relname as name from pg_catalog.pg_class
    where relname = any(${names}::name[]) and relnamespace = 'backfill_store'::regnamespace`.execute(db);
  return LATE_INDEXES.filter((index) => !rows.some(({ name }) => name === nameOf(dataset, index)));
}

export async function createLateIndex(tx: Db, dataset: DatasetId, index: LateIndex): Promise<void> {
  await sql`
    create ${sql.raw(index.kind)} if not exists ${sql.id(nameOf(dataset, index))}
    on ${versionsOf(dataset)} ${sql.raw(index.definition)}`.execute(tx);
}

/** For a transaction that holds the dataset's lock. */
export async function ensureLateIndexes(tx: Db, dataset: DatasetId): Promise<void> {
  for (const index of await unbuiltLateIndexes(tx, dataset)) await createLateIndex(tx, dataset, index);
}
