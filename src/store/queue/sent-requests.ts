import { sql } from 'kysely';
import type { Clock } from '../../core/clock.js';
import { DAY, HOUR } from '../../core/duration.js';
import { hashOf } from '../../core/hash.js';
import type { Quota, QuotaUse, SentRequests } from '../../core/sent-requests.js';
import type { Database, Db } from '../db/database.js';
import { retrying } from '../db/transaction.js';

/** Requests are kept at least this long, since another config may count the same host over a longer period. */
const LEAST_KEPT = 32 * DAY;

/** Requests are numbered in the order of their times, so counting reads a few rows however large the quota. */
async function readUse(db: Db, key: string, { requests, per }: Quota, now: number): Promise<QuotaUse> {
  const { rows } = await sql<QuotaUse>`
    with last as (select number, sent_at from backfill_store.sent_requests where key = ${key} order by number desc limit 1)
    select
      coalesce(last.number + 1 - (select number from backfill_store.sent_requests
        where key = ${key} and sent_at > ${now - per}::float8 order by sent_at, number limit 1), 0)::float8 as used,
      coalesce((select sent_at from backfill_store.sent_requests
        where key = ${key} and number = last.number + 1 - ${requests}::bigint) + ${per}::float8, 0) as "nextAt",
      last.sent_at + ${per}::float8 as "wholeAt"
    from last`.execute(db);
  return rows[0] ?? { used: 0, nextAt: 0, wholeAt: 0 };
}

async function take(tx: Db, key: string, quota: Quota, clock: Clock): Promise<QuotaUse> {
  await sql`set local synchronous_commit = on`.execute(tx);
  await sql`select pg_advisory_xact_lock(hashtext('backfill_store.sent_requests'), hashtext(${key}))`.execute(tx);
  const now = clock.now();
  // Requests that a wrong clock has dated far ahead would otherwise use up the quota until then.
  await sql`
    update backfill_store.sent_requests set sent_at = least(sent_at, ${now}::float8)
    where key = ${key} and sent_at > ${now}::float8
      and exists (select from backfill_store.sent_requests where key = ${key} and sent_at > ${now + HOUR}::float8)`.execute(
    tx,
  );
  const use = await readUse(tx, key, quota, now);
  if (use.used >= quota.requests) return use;
  await sql`
    with expired as (delete from backfill_store.sent_requests where keep_until < ${now}::float8)
    insert into backfill_store.sent_requests (key, number, sent_at, keep_until)
    select ${key}, coalesce(max(number), 0) + 1, greatest(max(sent_at), ${now}::float8),
      ${now + Math.max(quota.per, LEAST_KEPT)}::float8
    from backfill_store.sent_requests where key = ${key}`.execute(tx);
  return use;
}

/** A request is committed before it is sent, so a kill cannot make a quota forget it. */
export const sentRequestsIn = (database: Database, clock: Clock): SentRequests => ({
  read: (key, quota) => retrying(database, clock, () => readUse(database.db, hashOf(key), quota, clock.now())),
  take: (key, quota) =>
    retrying(database, clock, () =>
      database.db
        .transaction()
        .setIsolationLevel('read committed')
        .execute((tx) => take(tx, hashOf(key), quota, clock)),
    ),
});
