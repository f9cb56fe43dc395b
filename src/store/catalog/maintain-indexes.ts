import { sort } from 'd3-array';
import { sql } from 'kysely';
import pLimit from 'p-limit';
import pg from 'pg';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Database, Db } from '../db/database.js';
import { writeTransaction } from '../db/transaction.js';
import { type Catalog, readCatalog } from './catalog.js';
import {
  analyse,
  createIndex,
  hasOutgrownStatistics,
  isWorthIndexing,
  lacking,
  planIndexes,
  readIndexes,
} from './indexes.js';
import { createLateIndex, unbuiltLateIndexes } from './late-indexes.js';
import { defineViews } from './views.js';

/** Each takes a connection, and a core of the server. */
const BUILT_AT_ONCE = 3;

/** A reader holds a lock, or still sees rows from before a change to `fields`, whose values cannot be cast. */
const isReaderInTheWay = (error: unknown) => error instanceof pg.DatabaseError && /^(55P03|22)/.test(error.code ?? '');

/** Has the views read the indexes that the config wants, drops the others, and gives those that are yet to be built. */
async function adoptPlan(tx: Db, { kind }: Database, catalog: Catalog, dataset: DatasetConfig) {
  if (!(await isWorthIndexing(tx, catalog))) return [];
  const hasTimeColumn = catalog.identity.fields.some(({ name }) => name === dataset.time);
  const lists = [dataset.time && hasTimeColumn ? [dataset.time] : [], ...(dataset.indexes ?? [])];
  const [present, wanted] = [await readIndexes(tx, catalog), planIndexes(catalog, lists)];
  if (lacking(present, wanted).length + lacking(wanted, present).length > 0)
    return defineViews(tx, catalog, dataset.name, lists);
  if (kind === 'embedded' && (await hasOutgrownStatistics(tx, catalog))) await analyse(tx, catalog);
  return [];
}

/**
 * Brings the indexes for queries in line with the config, and builds any late ones. It is for the end of a run, so that
 * a first load writes none of them row by row. What a reader or a crash keeps it from doing, the next run does.
 */
export async function maintainIndexes(database: Database, dataset: DatasetConfig): Promise<void> {
  const locked = <T>(strength: string, work: (tx: Db, catalog: Catalog) => Promise<T>) =>
    writeTransaction(database, async (tx) => {
      await sql`select from backfill_store.datasets where name = ${dataset.name} for ${sql.raw(strength)}`.execute(tx);
      await sql`set local lock_timeout = '5s'`.execute(tx);
      const catalog = await readCatalog(tx, dataset.name);
      return catalog ? work(tx, catalog) : undefined;
    }).catch((error: unknown) => {
      if (!isReaderInTheWay(error)) throw error;
      return undefined;
    });

  const planned = await locked('no key update', async (tx, catalog) => {
    const forQueries = await adoptPlan(tx, database, catalog, dataset);
    const builds = [
      // An SP-GiST index takes longest, and on one core.
      ...sort(forQueries, ({ method }) => method !== 'spgist').map(
        (index) => (tx: Db) => createIndex(tx, catalog, index),
      ),
      ...(await unbuiltLateIndexes(tx, catalog)).map((index) => (tx: Db) => createLateIndex(tx, catalog, index)),
    ];
    return { catalog, builds, needsStatistics: forQueries.length > 0 };
  });
  if (!planned) return;
  const build = (create: (tx: Db) => Promise<void>) =>
    locked('share', async (tx, { id, revision }) => {
      if (id === planned.catalog.id && revision === planned.catalog.revision) await create(tx);
    });
  // All builds end before a failure is thrown, so that a second try does not meet one that is under way.
  const limit = pLimit(BUILT_AT_ONCE);
  for (const built of await Promise.allSettled(planned.builds.map((create) => limit(build, create))))
    if (built.status === 'rejected') throw built.reason;
  if (planned.needsStatistics) await locked('no key update', analyse);
}
