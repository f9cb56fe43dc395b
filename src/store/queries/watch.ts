import { type Generated, sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { hashOf } from '../../core/hash.js';
import { datasetId } from '../catalog/catalog.js';
import type { Database, Db } from '../db/database.js';
import { runOn, type StoredField, storedDataset } from './stored-dataset.js';
import { type ShownVersion, selectVersions, VERSIONS } from './versions.js';
import type { RecordChange, WatchPosition } from './watch-news.js';

/** The receiver of a watch that has no URL. */
export const STDOUT = 'stdout';
/** The receiver of a position and outbox that were stored before receivers were told apart. */
const UNNAMED = 'unnamed';

/** Whose position and outbox are meant. */
export interface Subscription {
  readonly dataset: DatasetConfig;
  /** `STDOUT`, or the hash of a URL. */
  readonly receiver: string;
  readonly where?: string | undefined;
  readonly changes?: boolean | undefined;
}

export interface Notification {
  readonly records: number;
  readonly body: string;
}

type WatchTables = {
  'backfill_store.watch_positions': { dataset: number; receiver: string; stamp: string; version: string };
  'backfill_store.outbox': {
    dataset: number;
    id: Generated<string>;
    idempotency_key: Generated<string>;
    receiver: string;
    records: number;
    body: string;
  };
};

const withWatchTables = (db: Db) => db.withTables<WatchTables>();

/** A position is stored under its receiver, and a hash of the selection if there is one. */
function nameOf({ receiver, where, changes = false }: Subscription): string {
  if (where === undefined && !changes) return receiver;
  const selection = JSON.stringify([where?.trim() ?? null, changes]);
  return `${receiver}:${hashOf(selection).slice(0, 32)}`;
}

/** The name of the copy of a position whose condition has failed on a record. */
const stalledName = (subscription: Subscription) => `${nameOf(subscription)}:stalled`;

const named = ({ dataset }: Subscription, name: string) =>
  sql<boolean>`dataset = ${datasetId(dataset.name)} and receiver = ${name}`;
const ownedBy = (subscription: Subscription) => named(subscription, nameOf(subscription));
/** Whatever the selection, so that a batch is still sent after the condition has changed. */
const goesTo = (receiver: string) => sql<boolean>`(split_part(receiver, ':', 1) = ${receiver})`;

/** A transaction that may wait long for a reader or a receiver. It must hold no lock that a run needs. */
const withoutIdleTimeout = <T>(database: Database, work: (tx: Db) => Promise<T>): Promise<T> =>
  database.db
    .transaction()
    .setIsolationLevel('read committed')
    .execute(async (tx) => {
      await sql`set local idle_in_transaction_session_timeout = 0`.execute(tx);
      return work(tx);
    });

/**
 * Whether this is the subscription's first watch. It starts where a failed condition of the same receiver stopped, or
 * else at the receiver's furthest position, or else at the furthest of any. The dataset's first watch starts after all
 * that is stored. The first URL takes over an unnamed position and outbox.
 */
export async function startWatching(database: Database, subscription: Subscription): Promise<boolean> {
  const { dataset, receiver } = subscription;
  const run = runOn(database.db);
  if (receiver !== STDOUT) {
    await withWatchTables(database.db)
      .updateTable('backfill_store.watch_positions')
      .set({ receiver: nameOf(subscription) })
      .where(named(subscription, UNNAMED))
      .execute();
  }
  const isStalled = sql`(${goesTo(receiver)} and receiver like '%:stalled')`;
  const started = await run(sql`
    insert into backfill_store.watch_positions (dataset, receiver, stamp, version)
    select d.id, ${nameOf(subscription)}, coalesce(other.stamp, d.clock), coalesce(other.version, 9223372036854775807)
    from backfill_store.datasets d
    left join lateral (
      select stamp, version from backfill_store.watch_positions where dataset = d.id
      order by ${isStalled} desc, ${goesTo(receiver)} desc, stamp desc, version desc limit 1
    ) other on true
    where d.name = ${dataset.name}
    on conflict do nothing returning dataset`);
  const isFirst = started.length > 0;
  await run(sql`
    delete from backfill_store.watch_positions
    where ${isFirst ? sql`dataset = ${datasetId(dataset.name)} and ${isStalled}` : named(subscription, stalledName(subscription))}`);
  return isFirst;
}

/** Keeps the position for the corrected condition, which will be another subscription. */
export async function markStalled(database: Database, subscription: Subscription): Promise<void> {
  await sql`
    insert into backfill_store.watch_positions (dataset, receiver, stamp, version)
    select dataset, ${stalledName(subscription)}, stamp, version
    from backfill_store.watch_positions where ${ownedBy(subscription)}
    on conflict do nothing`.execute(database.db);
}

export async function forgetWatching(database: Database, subscription: Subscription): Promise<void> {
  await withWatchTables(database.db)
    .deleteFrom('backfill_store.watch_positions')
    .where(ownedBy(subscription))
    .execute();
}

const selectPosition = (db: Db, subscription: Subscription) =>
  withWatchTables(db)
    .selectFrom('backfill_store.watch_positions')
    .select([sql<string>`stamp::text`.as('stamp'), 'version'])
    .where(ownedBy(subscription));

export const positionOf = (database: Database, subscription: Subscription): Promise<WatchPosition | undefined> =>
  selectPosition(database.db, subscription).executeTakeFirst();

/** The changes between two positions that are to be announced. */
export interface WatchStep {
  readonly from: WatchPosition;
  readonly to: WatchPosition;
  readonly chosen: readonly RecordChange[];
}

/**
 * Hands the chosen versions to `announce`. Once it resolves, one commit moves the position and queues the notifications
 * that it gave. It does nothing if another watcher has moved the position.
 */
export function takeStep(
  database: Database,
  subscription: Subscription,
  { from, to, chosen }: WatchStep,
  announce: (versions: readonly ShownVersion[], fields: readonly StoredField[]) => Promise<readonly Notification[]>,
): Promise<void> {
  const { dataset } = subscription;
  return withoutIdleTimeout(database, async (tx) => {
    const run = runOn(tx);
    const position = await selectPosition(tx, subscription).forNoKeyUpdate().executeTakeFirst();
    const stored = await storedDataset(run, dataset);
    if (!stored || position?.stamp !== from.stamp || position.version !== from.version) return;
    const rows = sql`(
      select * from ${VERSIONS} where dataset = ${stored.id}
        and valid_from = any(${[...new Set(chosen.map(({ validFrom }) => validFrom))]}::timestamptz[])
        and id = any(${chosen.map(({ version }) => version)}::bigint[]))`;
    const read = await run(selectVersions<{ id: string }>(dataset, rows, sql``, [sql`v.id`]));
    const found = new Map(read.map((version) => [version.id, version]));
    // After a `rekey` between the two reads, the values would stand under the wrong names.
    const { fields } = (await storedDataset(run, dataset)) ?? stored;
    if (JSON.stringify(fields) !== JSON.stringify(stored.fields)) return;
    const versions = chosen.flatMap(({ version, stamp, change }) => {
      const shown = found.get(version);
      return shown ? { ...shown, validFrom: stamp, change } : [];
    });
    for (const { records, body } of versions.length > 0 ? await announce(versions, fields) : []) {
      await withWatchTables(tx)
        .insertInto('backfill_store.outbox')
        .values({ dataset: stored.id, receiver: nameOf(subscription), records, body })
        .execute();
    }
    await withWatchTables(tx)
      .updateTable('backfill_store.watch_positions')
      .set({ stamp: to.stamp, version: to.version })
      .where(ownedBy(subscription))
      .execute();
  });
}

/** Removes the oldest notification if `deliver` says that it was taken. Meanwhile no other watcher sends this receiver any. */
export function deliverNext(
  database: Database,
  subscription: Subscription,
  deliver: (body: string, idempotencyKey: string) => Promise<boolean>,
): Promise<boolean> {
  return withoutIdleTimeout(database, async (tx) => {
    const oldest = await withWatchTables(tx)
      .selectFrom('backfill_store.outbox')
      .selectAll()
      .where('dataset', '=', datasetId(subscription.dataset.name))
      .where(goesTo(subscription.receiver))
      .orderBy('id')
      .limit(1)
      .forUpdate()
      .executeTakeFirst();
    if (!oldest || !(await deliver(oldest.body, oldest.idempotency_key))) return false;
    await withWatchTables(tx)
      .deleteFrom('backfill_store.outbox')
      .where('dataset', '=', oldest.dataset)
      .where('id', '=', oldest.id)
      .execute();
    return true;
  });
}

/** How many records are in the receiver's outbox, and how many in those of the dataset's other receivers. */
export async function countWaiting(database: Database, { dataset, receiver }: Subscription) {
  const sums = await withWatchTables(database.db)
    .selectFrom('backfill_store.outbox')
    .select(({ fn }) => [
      fn.sum('records').filterWhere(goesTo(receiver)).as('own'),
      fn
        .sum('records')
        .filterWhere(sql<boolean>`not ${goesTo(receiver)}`)
        .as('others'),
    ])
    .where('dataset', '=', datasetId(dataset.name))
    .executeTakeFirstOrThrow();
  return { own: Number(sums.own ?? 0), others: Number(sums.others ?? 0) };
}
