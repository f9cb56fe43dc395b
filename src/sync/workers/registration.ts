import { randomUUID } from 'node:crypto';
import { SECOND } from '../../core/duration.js';
import type { Pacer } from '../../source/http/pacer.js';
import type { Database } from '../../store/db/database.js';
import { retrying } from '../../store/db/transaction.js';
import { type JobQueue, openJobQueue } from '../../store/queue/job-queue.js';
import { type Peers, type Process, reportAlive, reportGone } from '../../store/queue/processes.js';
import type { DatasetContext } from '../context.js';
import { queueNameOf } from './queue-name.js';
import { createSharedPacer } from './shared-pacer.js';

/** This process's entry in the table of those that work on a dataset. */
export interface Registration {
  readonly id: string;
  readonly queue: JobQueue;
  readonly pacer: Pacer;
  /** As of the last heartbeat. */
  readonly peers: Peers;
  /** Reports that this process is alive and holds these jobs, at most once a second. Gives whether it reported. */
  heartbeat(jobs: readonly string[]): Promise<boolean>;
  /** Removes the entry, and the jobs that this process queued. */
  leave(): Promise<void>;
}

const HEARTBEAT = SECOND;

export async function register(
  database: Database,
  { dataset, clock }: Pick<DatasetContext, 'dataset' | 'clock'>,
  role: Process['role'],
): Promise<Registration> {
  const self = { id: randomUUID(), role, dataset: dataset.name, queue: queueNameOf(dataset) };
  const queue = await openJobQueue(database, clock, self.queue);
  let lastBeat = -Infinity;
  const registration = {
    id: self.id,
    queue,
    pacer: createSharedPacer(database, clock, self.id),
    peers: { runs: 0, workers: 0, mismatched: 0 },
    async heartbeat(jobs: readonly string[]) {
      if (clock.now() - lastBeat < HEARTBEAT) return false;
      registration.peers = await retrying(database, clock, () => reportAlive(database.db, self, jobs));
      lastBeat = clock.now();
      return true;
    },
    // A failure is ignored, since an entry without heartbeats expires.
    leave: () =>
      reportGone(database.db, self)
        .then(queue.removeOrphans)
        .catch(() => {}),
  };
  await registration.heartbeat([]);
  await queue.removeOrphans();
  return registration;
}
