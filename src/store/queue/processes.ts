import { sql } from 'kysely';
import type { Db } from '../db/database.js';
import { withQueueTables } from './tables.js';

export interface Process {
  readonly id: string;
  readonly role: 'run' | 'worker';
  readonly dataset: string;
  readonly queue: string;
}

/** What one process sees of the others of its dataset. */
export interface Peers {
  readonly runs: number;
  readonly workers: number;
  /** Workers whose config differs. They take no job of this queue. */
  readonly mismatched: number;
}

/** A process whose last heartbeat is older counts as dead. It uses the server's clock, the only one that all share. */
export const HEARTBEAT_CUTOFF = sql`(clock_timestamp() - interval '15 seconds')`;

export const LIVE_PROCESSES = sql`(select * from backfill_store.processes where seen_at > ${HEARTBEAT_CUTOFF})`;

/** Writes this process's heartbeat with the jobs that it holds, and counts the live processes. */
export async function reportAlive(db: Db, self: Process, jobs: readonly string[]): Promise<Peers> {
  const heartbeat = { jobs: sql<string[]>`${jobs}::uuid[]`, seen_at: sql<Date>`clock_timestamp()` };
  await withQueueTables(db)
    .insertInto('backfill_store.processes')
    .values({ id: self.id, role: self.role, dataset_name: self.dataset, queue: self.queue, ...heartbeat })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(heartbeat))
    .execute();
  const live = await withQueueTables(db)
    .selectFrom('backfill_store.processes')
    .select(['role', 'queue'])
    .where('dataset_name', '=', self.dataset)
    .where('seen_at', '>', HEARTBEAT_CUTOFF.$castTo<Date>())
    .execute();
  const count = (role: Process['role'], isMatching: boolean) =>
    live.filter((other) => other.role === role && (other.queue === self.queue) === isMatching).length;
  return { runs: count('run', true), workers: count('worker', true), mismatched: count('worker', false) };
}

/** Removes this process and its turns, and those of processes that have been dead for an hour. */
export async function reportGone(db: Db, { id }: Process): Promise<void> {
  await sql`
    with gone as (
      delete from backfill_store.processes where id = ${id} or seen_at < now() - interval '1 hour' returning id)
    delete from backfill_store.turns where process in (select id from gone)`.execute(db);
}
