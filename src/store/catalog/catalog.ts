import { type RawBuilder, sql } from 'kysely';
import type { Fingerprint } from '../../config/fingerprint.js';
import type { StoredStream, StreamName } from '../../history/streams.js';
import type { Db } from '../db/database.js';
import type { Identity } from './identity.js';

export interface StoredSource {
  readonly id: number;
  readonly name: string;
  readonly rank: number;
  /** Whether its records fit the config. It is unchecked until a first load has ended. */
  readonly fit: 'unchecked' | 'fits' | 'stopped';
  readonly fingerprint: Fingerprint;
  /** It may file a row under another time than the row's own. */
  readonly filesElsewhere: boolean;
}

/** The ids under which a dataset is stored. */
export interface Catalog {
  readonly id: number;
  readonly identity: Identity;
  readonly revision: number;
  /** By rank. */
  readonly sources: readonly StoredSource[];
  readonly streams: readonly StoredStream[];
}

/** Null for a dataset that was never written. */
export async function readCatalog(db: Db, name: string): Promise<Catalog | null> {
  const { rows } = await sql<{ catalog: string }>`
    select json_build_object(
      'id', d.id, 'identity', d.identity, 'revision', d.revision,
      'sources', array(
        select json_build_object('id', id, 'name', name, 'rank', rank, 'fit', fit, 'fingerprint', fingerprint,
          'filesElsewhere', files_elsewhere)
        from backfill_store.sources where dataset = d.id order by rank),
      'streams', array(
        select json_build_object('id', id, 'source', source, 'partition', partition, 'values', partition_values)
        from backfill_store.streams where dataset = d.id order by id)
    ) as catalog
    from backfill_store.datasets d where name = ${name}`.execute(db);
  return rows[0] ? JSON.parse(rows[0].catalog) : null;
}

export async function lockedCatalog(tx: Db, name: string): Promise<Catalog> {
  const catalog = await readCatalog(tx, name);
  if (!catalog) throw new Error(`The dataset ${name} is locked, yet not there`);
  return catalog;
}

export const datasetId = (name: string): RawBuilder<number> =>
  sql`(select id from backfill_store.datasets where name = ${name})`;

/** The dataset's own partition of `versions`. */
export const versionsName = ({ id }: Pick<Catalog, 'id'>): string => `backfill_store.versions_${id}`;
export const versionsOf = (catalog: Pick<Catalog, 'id'>): RawBuilder<unknown> => sql.table(versionsName(catalog));

export const findSource = (catalog: Catalog, name: string): StoredSource | undefined =>
  catalog.sources.find((source) => source.name === name);

export const streamIdsOf = ({ streams }: Catalog, source: number): number[] =>
  streams.filter((stream) => stream.source === source).map(({ id }) => id);

const streamIndexes = new WeakMap<Catalog['streams'], ReadonlyMap<string, StoredStream>>();
const streamKey = (source: number | undefined, partition: string | null) => JSON.stringify([source, partition]);

export function findStream(catalog: Catalog, name: StreamName): StoredStream | undefined {
  const { streams } = catalog;
  const index =
    streamIndexes.get(streams) ?? new Map(streams.map((each) => [streamKey(each.source, each.partition), each]));
  streamIndexes.set(streams, index);
  return index.get(streamKey(findSource(catalog, name.source)?.id, name.partition));
}

/** The rows that a stream serves under its present query, as a condition on `versions`. */
export const servedBy = (stream: StoredStream): RawBuilder<boolean> =>
  sql`gone_at is null and source = ${stream.source} and ${stream.id} = any(streams) and inherited is null`;

/** The rows of any of these streams, as a condition on `versions`. Postgres hashes a list for `any`, and not for `&&`. */
export const inAnyOf = (ids: readonly number[]): RawBuilder<boolean> =>
  sql`(streams[1] = any(${ids}::int[]) or cardinality(streams) > 1 and streams && ${ids}::int[])`;
