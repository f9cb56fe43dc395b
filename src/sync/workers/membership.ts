import { randomUUID } from 'node:crypto';
import { SECOND } from '../../core/duration.js';
import type { Pacer } from '../../source/http/pacer.js';
import type { Database } from '../../store/db/database.js';
import { retrying } from '../../store/db/transaction.js';
import { type JobQueue, openJobQueue } from '../../store/queue/job-queue.js';
import { type Company, type Process, reportAlive, reportGone } from '../../store/queue/processes.js';
import type { DatasetContext } from '../context.js';
import { queueNameOf } from './queue-name.js';
import { createSharedPacer } from './shared-pacer.js';

/** A process's place among those that work on a dataset together. */
export interface Membership {
  readonly id: string;
  readonly queue: JobQueue;
  readonly pacer: Pacer;
  /** As of the last heartbeat. */
  readonly company: Company;
  /** Shows that this process lives and has these jobs, if that is due. Gives whether it was. Call it often. */
  beat(jobs: readonly string[]): Promise<boolean>;
  /** Takes along the jobs that it waits for. */
  leave(): Promise<void>;
}

const HEARTBEAT = SECOND;

export async function join(
  database: Database,
  { dataset, clock }: Pick<DatasetContext, 'dataset' | 'clock'>,
  role: Process['role'],
): Promise<Membership> {
  const self = { id: randomUUID(), role, dataset: dataset.name, queue: queueNameOf(dataset) };
  const queue = await openJobQueue(database, clock, self.queue);
  let lastBeat = -Infinity;
  const member = {
    id: self.id,
    queue,
    pacer: createSharedPacer(database, clock, self.id),
    company: { runs: 0, workers: 0, strangers: 0 },
    async beat(jobs: readonly string[]) {
      if (clock.now() - lastBeat < HEARTBEAT) return false;
      member.company = await retrying(database, clock, () => reportAlive(database.db, self, jobs));
      lastBeat = clock.now();
      return true;
    },
    // Falling silent has the same effect, only later.
    leave: () =>
      reportGone(database.db, self)
        .then(queue.removeOrphans)
        .catch(() => {}),
  };
  await member.beat([]);
  await queue.removeOrphans();
  return member;
}
