import { type Generated, sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Database, Db } from '../db/database.js';
import { runOn, type StoredField, storedDataset } from './stored-dataset.js';
import { type ShownVersion, selectVersions, VERSIONS } from './versions.js';

const BATCH_RECORDS = 500;

/** The receiver of a watch that has no URL. */
export const STDOUT = 'stdout';
/** The receiver of a position and outbox that were stored before receivers were told apart. */
const UNNAMED = 'unnamed';

/** Whose position and outbox are meant. */
export interface Subscription {
  readonly dataset: DatasetConfig;
  /** `STDOUT`, or the hash of a URL. */
  readonly receiver: string;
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

const idOf = ({ name }: DatasetConfig) => sql<number>`(select id from backfill_store.datasets where name = ${name})`;
const ownedBy = ({ dataset, receiver }: Subscription) =>
  sql<boolean>`dataset = ${idOf(dataset)} and receiver = ${receiver}`;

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
 * Whether this is the receiver's first watch. It starts after the last record that was announced to any receiver,
 * and in the dataset's first watch after all that is stored. The first URL takes over an unnamed position and outbox.
 */
export async function startWatching(database: Database, subscription: Subscription): Promise<boolean> {
  const { dataset, receiver } = subscription;
  const run = runOn(database.db);
  if (receiver !== STDOUT) {
    await withWatchTables(database.db)
      .updateTable('backfill_store.watch_positions')
      .set({ receiver })
      .where(ownedBy({ dataset, receiver: UNNAMED }))
      .execute();
  }
  const started = await run(sql`
    insert into backfill_store.watch_positions (dataset, receiver, stamp, version)
    select d.id, ${receiver}, coalesce(furthest.stamp, d.clock), coalesce(furthest.version, 9223372036854775807)
    from backfill_store.datasets d
    left join lateral (
      select stamp, version from backfill_store.watch_positions where dataset = d.id
      order by stamp desc, version desc limit 1
    ) furthest on true
    where d.name = ${dataset.name}
    on conflict do nothing returning dataset`);
  return started.length > 0;
}

export async function forgetWatching(database: Database, subscription: Subscription): Promise<void> {
  await withWatchTables(database.db)
    .deleteFrom('backfill_store.watch_positions')
    .where(ownedBy(subscription))
    .execute();
}

/**
 * Hands the next new records to `announce`. Once it resolves, one commit moves the position past them and queues the
 * notifications that it gave. Stamps follow commit order, so no record can turn up behind the position.
 */
export function announceNext(
  database: Database,
  subscription: Subscription,
  announce: (versions: readonly ShownVersion[], fields: readonly StoredField[]) => Promise<readonly Notification[]>,
): Promise<number> {
  const { dataset, receiver } = subscription;
  return withoutIdleTimeout(database, async (tx) => {
    const run = runOn(tx);
    // The stamp is read as text, since a Date would lose its microseconds.
    const position = await withWatchTables(tx)
      .selectFrom('backfill_store.watch_positions')
      .select([sql<string>`stamp::text`.as('stamp'), 'version'])
      .where(ownedBy(subscription))
      .forNoKeyUpdate()
      .executeTakeFirst();
    const stored = await storedDataset(run, dataset);
    if (!position || !stored) return 0;
    // A record that returns after a withdrawal is `new` again, but keeps its `first_seen`.
    const next = sql`(
      select * from ${VERSIONS}
      where dataset = ${stored.id} and change = 'new' and valid_from = first_seen
        and valid_from >= ${position.stamp} and (valid_from > ${position.stamp} or id > ${position.version})
      order by valid_from, id limit ${BATCH_RECORDS})`;
    const versions = await run(selectVersions(dataset, next, sql`order by v.valid_from, v.id`));
    const last = versions.at(-1);
    if (!last) return 0;
    // After a `rekey` between the two reads, the values would stand under the wrong names.
    const { fields } = (await storedDataset(run, dataset)) ?? stored;
    if (JSON.stringify(fields) !== JSON.stringify(stored.fields)) return 0;
    for (const { records, body } of await announce(versions, fields)) {
      await withWatchTables(tx)
        .insertInto('backfill_store.outbox')
        .values({ dataset: stored.id, receiver, records, body })
        .execute();
    }
    await withWatchTables(tx)
      .updateTable('backfill_store.watch_positions')
      .set({ stamp: last.validFrom, version: last.id })
      .where(ownedBy(subscription))
      .execute();
    return versions.length;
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
      .where(ownedBy(subscription))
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
      fn.sum('records').filterWhere('receiver', '=', receiver).as('own'),
      fn.sum('records').filterWhere('receiver', '<>', receiver).as('others'),
    ])
    .where('dataset', '=', idOf(dataset))
    .executeTakeFirstOrThrow();
  return { own: Number(sums.own ?? 0), others: Number(sums.others ?? 0) };
}
