// One run at a time has a dataset. A lease is a row with a heartbeat, since a lock of the session would not survive a pooler.
import { randomUUID } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Clock } from '../../core/clock.js';
import { CannotRunError } from '../../core/errors.js';
import { hashText } from '../../records/identity.js';
import type { Database, Db } from '../db/database.js';
import { instant, millis } from '../db/sql-values.js';
import { retrying, writeTransaction } from '../db/transaction.js';
import type { LeaseRequest } from '../store.js';

/** The same run is under way in another process. */
export class DatasetInUse extends CannotRunError {}

const HEARTBEAT = 2000;
/** A run whose last heartbeat is older counts as dead. */
const EXPIRY = 15_000;
const POLL = 250;
/** "leas" in ASCII. */
const LEASE_LOCK = 0x6c656173;

interface Lease {
  readonly holder: string;
  readonly purpose: string;
  readonly machine: string;
  readonly pid: number;
  readonly since: number;
  readonly seenAt: number;
  readonly hasExpired: boolean;
}

/** Containers may share a host name, but not their process ids. Only Linux has the link. */
function pidNamespace(): string {
  try {
    return readlinkSync('/proc/self/ns/pid');
  } catch {
    return '';
  }
}

const MACHINE = hashText(`${hostname()} ${pidNamespace()}`);
/** The leases of this process. */
const own = new Set<string>();

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** To take a live run for dead is safe: its writes are refused once another has begun. */
function isDead({ kind }: Database, { holder, machine, pid, hasExpired }: Lease): boolean {
  if (own.has(holder)) return false;
  // No other process has the embedded database open.
  return kind === 'embedded' || hasExpired || (machine === MACHINE && !exists(pid));
}

/** In the order of their turns. It uses the server's clock, the only one that all share. */
async function readLeases(db: Db, dataset: string): Promise<Lease[]> {
  const { rows } = await sql<Lease>`
    select holder, purpose, machine, pid, ${millis('since')} as since, ${millis('seen_at')} as "seenAt",
      seen_at < clock_timestamp() - ${EXPIRY} * interval '1 millisecond' as "hasExpired"
    from backfill_store.leases where dataset_name = ${dataset} order by ticket`.execute(db);
  return rows;
}

export async function runUnderWay(database: Database, dataset: string): Promise<{ since: number } | null> {
  const lease = (await readLeases(database.db, dataset)).find((each) => !isDead(database, each));
  return lease ? { since: lease.since } : null;
}

/** Removes the dead, and joins the queue unless a run with the same purpose is in it. Gives the first, and that run. */
function enter(database: Database, dataset: string, holder: string, purpose: string, now: number) {
  return writeTransaction(database, async (tx) => {
    await sql`select pg_advisory_xact_lock(${LEASE_LOCK}, hashtext(${dataset}))`.execute(tx);
    const leases = await readLeases(tx, dataset);
    const dead = leases.filter((lease) => isDead(database, lease)).map((lease) => lease.holder);
    if (dead.length > 0) await sql`delete from backfill_store.leases where holder = any(${dead}::uuid[])`.execute(tx);
    const live = leases.filter((lease) => !dead.includes(lease.holder));
    const alike = live.find((lease) => lease.purpose === purpose);
    if (!alike) {
      await sql`
        insert into backfill_store.leases (dataset_name, purpose, holder, machine, pid, since, seen_at)
        values (${dataset}, ${purpose}, ${holder}, ${MACHINE}, ${process.pid}, ${instant(now)}, clock_timestamp())
      `.execute(tx);
    }
    const others = (lease: Lease | undefined) => (lease?.holder === holder ? undefined : lease);
    return { first: others(live[0]), twin: others(alike) };
  });
}

const sinceOf = ({ since }: Lease) => `since ${new Date(since).toISOString().slice(0, 19)}Z`;

/** Waits for runs that do other work. The same work is not done twice, so overlapping cron runs do not pile up. */
async function awaitTurn(database: Database, clock: Clock, dataset: string, holder: string, request: LeaseRequest) {
  let twinBefore: Lease | undefined;
  for (let round = 0; ; round++) {
    request.signal.throwIfAborted();
    const { first, twin } = await retrying(database, clock, () =>
      enter(database, dataset, holder, hashText(request.purpose), clock.now()),
    );
    if (!first) return;
    // Of a run on another machine, only a new heartbeat shows that it was not killed a moment ago.
    if (twin && (twin.machine === MACHINE || (twinBefore && twin.seenAt > twinBefore.seenAt))) {
      throw new DatasetInUse(
        `${dataset} is in use: the same run has been under way ${sinceOf(twin)}, in process ${twin.pid}${twin.machine === MACHINE ? '' : ' of another machine'}. Nothing was sent. Let that one finish.`,
      );
    }
    twinBefore = twin;
    const message = `Waiting for another run of ${dataset}, under way ${sinceOf(first)}`;
    if (round === 0) request.emit({ type: 'log', level: 'info', message });
    await delay(POLL);
  }
}

export async function withLease<T>(
  database: Database,
  clock: Clock,
  dataset: string,
  request: LeaseRequest,
  work: () => Promise<T>,
): Promise<T> {
  const holder = randomUUID();
  // A heartbeat or a release that fails does no harm: the next heartbeat follows, or the lease expires.
  const beat = () =>
    sql`update backfill_store.leases set seen_at = clock_timestamp() where holder = ${holder}`
      .execute(database.db)
      .catch(() => {});
  const heartbeat = database.kind === 'server' ? setInterval(beat, HEARTBEAT).unref() : undefined;
  own.add(holder);
  try {
    await awaitTurn(database, clock, dataset, holder, request);
    return await work();
  } finally {
    clearInterval(heartbeat);
    own.delete(holder);
    await sql`delete from backfill_store.leases where holder = ${holder}`.execute(database.db).catch(() => {});
  }
}
