import { CompiledQuery, sql } from 'kysely';
import PgBoss from 'pg-boss';
import type { Clock } from '../../core/clock.js';
import type { Database, Db } from '../db/database.js';
import { retrying } from '../db/transaction.js';
import { HEARTBEAT_CUTOFF, LIVE_PROCESSES } from './processes.js';

export interface Job {
  readonly id: string;
  /** The process that waits for it. */
  readonly owner: string;
  readonly text: string;
}

export interface JobState {
  readonly id: string;
  /** Null until it is done. */
  readonly result: string | null;
  /** It was taken, and no live worker has it. */
  readonly isAbandoned: boolean;
}

export interface JobQueue {
  add(job: Job): Promise<void>;
  take(): Promise<Job | undefined>;
  complete(id: string, result: string): Promise<void>;
  /** A job that was removed is left out. */
  statesOf(ids: readonly string[]): Promise<JobState[]>;
  remove(ids: readonly string[]): Promise<void>;
  /** Removes the jobs that no live process waits for. */
  removeOrphans(): Promise<void>;
}

const SCHEMA = 'backfill_queue';
const JOBS = sql.table(`${SCHEMA}.job`);

/** pg-boss on the database's own connections. Its timeouts are off, since a window may rightly take hours. */
export async function openJobQueue(database: Database, clock: Clock, name: string): Promise<JobQueue> {
  const { db } = database;
  let connection: Db = db;
  const executeSql = (text: string, values: unknown[] = []) => connection.executeQuery(CompiledQuery.raw(text, values));
  const withRetries = <T>(operation: () => Promise<T>) => retrying(database, clock, operation);
  // Processes that set pg-boss up at the same moment deadlock, or trip over each other's tables. The step runs on the
  // connection that holds the lock, because those who wait for it may have taken all the others of a pooler.
  const underSetupLock = <T>(step: () => Promise<T>) =>
    withRetries(() =>
      db
        .transaction()
        .setIsolationLevel('read committed')
        .execute(async (tx) => {
          await sql`select pg_advisory_xact_lock(hashtext(${SCHEMA}))`.execute(tx);
          connection = tx;
          return step().finally(() => {
            connection = db;
          });
        }),
    );
  // These are two steps, because pg-boss commits once it has made its schema, and that frees the lock.
  const boss = await underSetupLock(() =>
    new PgBoss({ db: { executeSql }, schema: SCHEMA, supervise: false, schedule: false }).start(),
  );
  await underSetupLock(() => boss.createQueue(name));

  return {
    add: ({ id, owner, text }) => withRetries(async () => void (await boss.send(name, { owner, text }, { id }))),
    async take() {
      // These connections give JSON as text.
      const [job] = await boss.fetch<string>(name);
      return job && { id: job.id, ...JSON.parse(job.data) };
    },
    complete: (id, text) => withRetries(async () => void (await boss.complete(name, id, { text }))),
    statesOf: (ids) =>
      withRetries(async () => {
        const { rows } = await sql<JobState>`
          select j.id, j.output ->> 'text' as result,
            j.state = 'active' and j.started_on < ${HEARTBEAT_CUTOFF}
              and not exists (select from ${LIVE_PROCESSES} p where j.id = any(p.jobs)) as "isAbandoned"
          from ${JOBS} j where j.name = ${name} and j.id = any(${ids}::uuid[])`.execute(db);
        return rows;
      }),
    async remove(ids) {
      if (ids.length > 0) await withRetries(() => boss.deleteJob(name, [...ids]));
    },
    removeOrphans: () =>
      withRetries(async () => {
        await sql`
          delete from ${JOBS} j where j.name = ${name}
            and not exists (select from ${LIVE_PROCESSES} p where p.id::text = j.data ->> 'owner')`.execute(db);
      }),
  };
}
