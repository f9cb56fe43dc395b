import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Database } from '../db/database.js';
import { type QueryRunner, runOn, type StoredField, storedDataset } from './stored-dataset.js';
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

const idOf = ({ name }: DatasetConfig) => sql`(select id from backfill_store.datasets where name = ${name})`;
const ownedBy = ({ dataset, receiver }: Subscription) => sql`dataset = ${idOf(dataset)} and receiver = ${receiver}`;

/** These transactions wait for a reader or a receiver. They hold no lock that a run needs. */
const withoutIdleTimeout = <T>(database: Database, work: (run: QueryRunner) => Promise<T>): Promise<T> =>
  database.db
    .transaction()
    .setIsolationLevel('read committed')
    .execute(async (tx) => {
      await sql`set local idle_in_transaction_session_timeout = 0`.execute(tx);
      return work(runOn(tx));
    });

/**
 * Whether this is the receiver's first watch. It starts after the last record that was announced to any receiver,
 * and in the dataset's first watch after all that is stored. The first URL takes over an unnamed position and outbox.
 */
export async function startWatching(database: Database, subscription: Subscription): Promise<boolean> {
  const { dataset, receiver } = subscription;
  const run = runOn(database.db);
  if (receiver !== STDOUT) {
    await run(sql`
      update backfill_store.watch_positions set receiver = ${receiver} where ${ownedBy({ dataset, receiver: UNNAMED })}`);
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
  await runOn(database.db)(sql`delete from backfill_store.watch_positions where ${ownedBy(subscription)}`);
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
  return withoutIdleTimeout(database, async (run) => {
    const [position] = await run(sql<{ stamp: string; version: string }>`
      select stamp::text, version from backfill_store.watch_positions where ${ownedBy(subscription)} for no key update`);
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
      await run(sql`
        insert into backfill_store.outbox (dataset, receiver, records, body)
        values (${stored.id}, ${receiver}, ${records}, ${body})`);
    }
    await run(sql`
      update backfill_store.watch_positions set stamp = ${last.validFrom}, version = ${last.id}
      where ${ownedBy(subscription)}`);
    return versions.length;
  });
}

/** Removes the oldest notification if `deliver` says that it was taken. Meanwhile no other watcher sends this receiver any. */
export function deliverNext(
  database: Database,
  subscription: Subscription,
  deliver: (body: string, idempotencyKey: string) => Promise<boolean>,
): Promise<boolean> {
  return withoutIdleTimeout(database, async (run) => {
    const [oldest] = await run(sql<{ dataset: number; id: string; key: string; body: string }>`
      select dataset, id, idempotency_key as key, body from backfill_store.outbox
      where ${ownedBy(subscription)} order by id limit 1 for update`);
    if (!oldest || !(await deliver(oldest.body, oldest.key))) return false;
    await run(sql`delete from backfill_store.outbox where dataset = ${oldest.dataset} and id = ${oldest.id}`);
    return true;
  });
}

/** How many records are in the receiver's outbox, and how many in those of the dataset's other receivers. */
export async function countWaiting(database: Database, { dataset, receiver }: Subscription) {
  const [sums] = await runOn(database.db)(sql<{ own: string | null; others: string | null }>`
    select sum(records) filter (where receiver = ${receiver}) as own,
      sum(records) filter (where receiver <> ${receiver}) as others
    from backfill_store.outbox where dataset = ${idOf(dataset)}`);
  return { own: Number(sums?.own ?? 0), others: Number(sums?.others ?? 0) };
}
