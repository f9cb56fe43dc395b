import type { Generated } from 'kysely';
import type { Db } from '../db/database.js';

type QueueTables = {
  'backfill_store.processes': {
    id: string;
    role: 'run' | 'worker';
    dataset_name: string;
    queue: string;
    jobs: readonly string[];
    seen_at: Date;
  };
  'backfill_store.hosts': { host: string; next_start: Generated<Date>; held_until: Generated<Date> };
  'backfill_store.turns': { id: string; host: string; process: string; concurrency: number };
};

/** The same connection, with the types of the tables that only distributed runs and workers use. */
export const withQueueTables = (db: Db) => db.withTables<QueueTables>();
