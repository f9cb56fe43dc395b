import { sql } from 'kysely';
import type { Db } from '../db/database.js';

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

/** A process that has not been heard from since then is taken for dead. The server's clock is the only one that all share. */
export const SIGNS_OF_LIFE_SINCE = sql`(clock_timestamp() - interval '15 seconds')`;

export const LIVE_PROCESSES = sql`(select * from backfill_store.processes where seen_at > ${SIGNS_OF_LIFE_SINCE})`;

export async function reportAlive(db: Db, self: Process, jobs: readonly string[]): Promise<Peers> {
  await sql`
    insert into backfill_store.processes
    values (${self.id}, ${self.role}, ${self.dataset}, ${self.queue}, ${jobs}::uuid[], clock_timestamp())
    on conflict (id) do update set jobs = excluded.jobs, seen_at = excluded.seen_at`.execute(db);
  const { rows } = await sql<Peers>`
    select count(*) filter (where role = 'run' and queue = ${self.queue})::int as runs,
      count(*) filter (where role = 'worker' and queue = ${self.queue})::int as workers,
      count(*) filter (where role = 'worker' and queue <> ${self.queue})::int as mismatched
    from ${LIVE_PROCESSES} p where dataset_name = ${self.dataset}`.execute(db);
  return rows[0] as Peers;
}

/** Also clears away what processes that died have left. */
export async function reportGone(db: Db, { id }: Process): Promise<void> {
  await sql`
    with gone as (
      delete from backfill_store.processes where id = ${id} or seen_at < now() - interval '1 hour' returning id)
    delete from backfill_store.turns where process in (select id from gone)`.execute(db);
}
