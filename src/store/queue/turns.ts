import { sql } from 'kysely';
import type { Db } from '../db/database.js';
import { LIVE_PROCESSES } from './processes.js';
import { withQueueTables } from './tables.js';

export interface SharedTurn {
  readonly id: string;
  readonly process: string;
  readonly host: string;
  readonly delay: number;
  readonly concurrency: number;
}

/** Times are milliseconds from now, and negative once they are past. */
export interface HostState {
  readonly heldUntil: number;
  readonly nextStart: number;
  /** The concurrency that each request under way allows. */
  readonly limits: readonly number[];
}

const after = (wait: number) => sql`clock_timestamp() + ${wait}::float8 * interval '1 millisecond'`;
const fromNow = (column: string) => sql`(1000 * extract(epoch from ${sql.ref(column)} - clock_timestamp()))::float8`;

/** Takes the turn unless `refuse` gives a reason. Asking again with the same id, after a lost connection, takes no second one. */
export function takeTurn<T>(db: Db, turn: SharedTurn, refuse: (state: HostState) => T | null): Promise<T | null> {
  const { id, process, host, delay, concurrency } = turn;
  const transaction = db.transaction().setIsolationLevel('read committed');
  return transaction.execute(async (tx) => {
    // A process that stalls here must not hold up all others.
    await sql`set local idle_in_transaction_session_timeout = '10s'`.execute(tx);
    // Locks the host's row, creating it if need be, so that processes take turns one at a time.
    await sql`
      insert into backfill_store.hosts (host) values (${host})
      on conflict (host) do update set host = excluded.host where false`.execute(tx);
    const { rows } = await sql<HostState>`
      select ${fromNow('held_until')} as "heldUntil", ${fromNow('next_start')} as "nextStart",
        array(select t.concurrency from backfill_store.turns t join ${LIVE_PROCESSES} p on p.id = t.process
          where t.host = ${host} and t.id <> ${id}) as limits
      from backfill_store.hosts where host = ${host}`.execute(tx);
    const refusal = refuse(rows[0] as HostState);
    if (refusal) {
      await releaseTurn(tx, id);
      return refusal;
    }
    await postpone(tx, host, 'next_start', delay);
    await withQueueTables(tx)
      .insertInto('backfill_store.turns')
      .values({ id, host, process, concurrency })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return null;
  });
}

export async function releaseTurn(db: Db, id: string): Promise<void> {
  await withQueueTables(db).deleteFrom('backfill_store.turns').where('id', '=', id).execute();
}

/** Moves one of a host's times to `wait` milliseconds from now, unless it is already later. */
export async function postpone(db: Db, host: string, time: 'next_start' | 'held_until', wait: number): Promise<void> {
  await sql`
    insert into backfill_store.hosts as h (host, ${sql.ref(time)}) values (${host}, ${after(wait)})
    on conflict (host) do update
    set ${sql.ref(time)} = greatest(${sql.ref(`h.${time}`)}, ${sql.ref(`excluded.${time}`)})`.execute(db);
}
