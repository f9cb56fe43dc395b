import { sql } from 'kysely';
import pg from 'pg';
import type { Clock } from '../../core/clock.js';
import { CannotRunError } from '../../core/errors.js';
import type { Catalog } from '../catalog/catalog.js';
import { HAS_KEY_INDEX } from '../catalog/late-indexes.js';
import { ConnectionLost } from './backend.js';
import type { Database, Db } from './database.js';
import { instant, millis } from './sql-values.js';

/** A transaction that holds the dataset's lock. */
export interface DatasetWrite {
  readonly tx: Db;
  readonly catalog: Catalog;
  /** Later than that of every write before it, whatever the machines' clocks say. */
  readonly stamp: number;
  readonly lastVersionId: number;
  /** False during a first load. */
  readonly hasKeyIndex: boolean;
}

const RETRIES = 10;
const LONGEST_WAIT = 5000;

/** Statistics lag behind a load, and the embedded database gathers none. Every statement here has its index. */
const BY_INDEX = ['seqscan', 'bitmapscan', 'hashjoin', 'mergejoin', 'sort']
  .map((plan) => `set local enable_${plan} = off;`)
  .join(' ');

const isPassing = (error: unknown) =>
  error instanceof ConnectionLost || (error instanceof pg.DatabaseError && /^40/.test(error.code ?? ''));

/** Retries the operation for about half a minute while the connection fails. */
export async function retrying<T>(database: Database, clock: Clock, operation: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await operation();
    } catch (error) {
      if (isPassing(error) && failures < RETRIES) await clock.sleep(Math.min(100 * 2 ** failures, LONGEST_WAIT));
      else throw explained(database, error);
    }
  }
}

export function explained({ label }: Database, error: unknown): unknown {
  if (!(error instanceof pg.DatabaseError)) return error;
  const message = `The database at ${label} refused: ${error.message}. What was committed stays.`;
  return new CannotRunError(message, { cause: error });
}

/** The SQLSTATEs of a write by a role that may only read, and of one on a standby. */
const WRITE_DENIED = ['42501', '25006'];

/** Undefined if the database lets this connection only read. */
export async function unlessReadOnly<T>(write: Promise<T>): Promise<T | undefined> {
  try {
    return await write;
  } catch (error) {
    const cause = error instanceof CannotRunError && error.cause;
    if (cause instanceof pg.DatabaseError && WRITE_DENIED.includes(cause.code ?? '')) return undefined;
    throw error;
  }
}

/** A read-only transaction on one snapshot. */
export function readTransaction<T>(database: Database, read: (tx: Db) => Promise<T>): Promise<T> {
  const transaction = database.db.transaction().setIsolationLevel('repeatable read').setAccessMode('read only');
  return transaction.execute(async (tx) => {
    await sql.raw(BY_INDEX).execute(tx);
    return read(tx);
  });
}

/** For work on every row of a dataset, where scans and sorts are the quick way. */
export async function planFreely<T>(tx: Db, work: () => Promise<T>): Promise<T> {
  await sql.raw(BY_INDEX.replaceAll('= off', '= on')).execute(tx);
  const result = await work();
  await sql.raw(BY_INDEX).execute(tx);
  return result;
}

export interface Lock {
  readonly id: number;
  readonly revision: number;
  readonly stamp: number;
  readonly lastVersionId: number;
  readonly hasKeyIndex: boolean;
  readonly lastRun: number;
  readonly transactionId: string;
}

/** Every writer takes this lock first, so none can deadlock. Undefined if there is no such dataset. */
export async function lockDataset(tx: Db, name: string, now: number): Promise<Lock | undefined> {
  const { rows } = await sql<Lock>`
    update backfill_store.datasets set clock = greatest(${instant(now)}, clock + interval '1 millisecond')
    where name = ${name}
    returning id, revision, ${millis('clock')} as stamp, last_version_id::float8 as "lastVersionId", last_run as "lastRun",
      ${HAS_KEY_INDEX} as "hasKeyIndex",
      pg_current_xact_id()::text as "transactionId"`.execute(tx);
  return rows[0];
}

export function writeTransaction<T>(database: Database, write: (tx: Db) => Promise<T>): Promise<T> {
  // A writer that stalls, or whose network is gone, must not keep the lock.
  const timeout = database.kind === 'server' ? `set local idle_in_transaction_session_timeout = '2min'` : '';
  const transaction = database.db.transaction().setIsolationLevel('read committed');
  return transaction.execute(async (tx) => {
    await sql.raw(BY_INDEX + timeout).execute(tx);
    return write(tx);
  });
}

/** The lock is held again, so the earlier transaction has ended one way or the other. */
async function wasCommitted(tx: Db, earlier: Lock, present: Lock): Promise<boolean> {
  if (BigInt(earlier.transactionId) >= BigInt(present.transactionId) || earlier.stamp >= present.stamp) return false;
  const { rows } = await sql<{ status: string }>`
    select pg_xact_status(${earlier.transactionId}::xid8) as status`.execute(tx);
  return rows[0]?.status === 'committed';
}

/** Does the work exactly once under the dataset's lock, even when the connection breaks during the commit. */
export function writeOnce<T>(
  database: Database,
  clock: Clock,
  lock: (tx: Db) => Promise<Lock>,
  work: (tx: Db, lock: Lock) => Promise<T>,
): Promise<T> {
  let inDoubt: { lock: Lock; result: T } | undefined;
  return retrying(database, clock, () =>
    writeTransaction(database, async (tx) => {
      const held = await lock(tx);
      if (inDoubt && (await wasCommitted(tx, inDoubt.lock, held))) return inDoubt.result;
      inDoubt = undefined;
      const result = await work(tx, held);
      inDoubt = { lock: held, result };
      return result;
    }),
  );
}

/** The first of `count` ids that nothing else of the dataset has. */
export async function takeIds(tx: Db, dataset: number, count = 1): Promise<number> {
  const { last_id } = await tx
    .updateTable('backfill_store.datasets')
    .set({ last_id: sql`last_id + ${count}` })
    .where('id', '=', dataset)
    .returning('last_id')
    .executeTakeFirstOrThrow();
  return last_id - count + 1;
}

/** The stamp of the dataset's latest write, or 0 if it has had none. */
export async function readStamp(db: Db, name: string): Promise<number> {
  const query = db.selectFrom('backfill_store.datasets').select(millis('clock').as('stamp')).where('name', '=', name);
  return (await query.executeTakeFirst())?.stamp ?? 0;
}
