import { SECOND } from '../../core/duration.js';
import { messageOf, UsageError } from '../../core/errors.js';
import type { Sources } from '../../source/open-sources.js';
import { openSources } from '../../source/open-sources.js';
import { ConnectionLost } from '../../store/db/backend.js';
import type { Database } from '../../store/db/database.js';
import { createStore } from '../../store/open-store.js';
import type { Job } from '../../store/queue/job-queue.js';
import type { DatasetContext } from '../context.js';
import { fetchAndStore } from '../fetch-and-store.js';
import { ROWS_IN_MEMORY } from '../strategies/archive-scan.js';
import { join, type Membership } from './membership.js';
import { type JobOutcome, readJob, writeReport } from './messages.js';

/** What is kept for as long as a run lasts, as in a plain run: logins, robots.txt, the browser, and the dataset's ids. */
interface Shift {
  readonly owners: Set<string>;
  readonly context: DatasetContext;
  readonly opened: Sources;
  requestsReported: number;
}

const POLL = { busy: 25, idle: SECOND / 2 };

class Worker {
  readonly #inHand = new Map<string, Promise<void>>();
  readonly #broken = new AbortController();
  readonly #signal: AbortSignal;
  #shift: Shift | undefined;
  #lastRows = 0;

  constructor(
    private readonly database: Database,
    private readonly member: Membership,
    private readonly base: Omit<DatasetContext, 'store'>,
    private readonly mostInHand: number,
  ) {
    this.#signal = AbortSignal.any([base.signal, this.#broken.signal]);
  }

  async work(): Promise<never> {
    const { member } = this;
    try {
      for (;;) {
        this.#signal.throwIfAborted();
        const hasBeaten = await member.beat([...this.#inHand.keys()]);
        if (hasBeaten && member.company.runs === 0) {
          await member.queue.removeOrphans();
          await this.#endShift();
        }
        const job = this.#hasRoom() ? await member.queue.take() : undefined;
        if (job) await this.#begin(job);
        else await this.base.clock.sleep(this.#shift ? POLL.busy : POLL.idle, this.#signal);
      }
    } finally {
      await this.#endShift();
      await member.leave();
    }
  }

  #hasRoom(): boolean {
    const { size } = this.#inHand;
    return size < this.mostInHand && (size < 2 || (size + 1) * this.#lastRows <= ROWS_IN_MEMORY);
  }

  async #begin(job: Job): Promise<void> {
    if (this.#inHand.size === 0 && !this.#shift?.owners.has(job.owner)) await this.#endShift();
    this.#shift ??= this.#newShift();
    this.#shift.owners.add(job.owner);
    const done = this.#carryOut(job, this.#shift).catch((error: unknown) => this.#broken.abort(error));
    this.#inHand.set(
      job.id,
      done.finally(() => this.#inHand.delete(job.id)),
    );
  }

  #newShift(): Shift {
    const { dataset, clock } = this.base;
    const context = { ...this.base, signal: this.#signal, store: createStore(this.database, dataset, clock) };
    const opened = openSources({ ...context, pacer: this.member.pacer });
    return { owners: new Set(), context, opened, requestsReported: 0 };
  }

  /** Ends the requests under way. Their jobs go back to the run, if it is still there. */
  async #endShift(): Promise<void> {
    const shift = this.#shift;
    this.#shift = undefined;
    await shift?.opened.close();
    await Promise.all(this.#inHand.values());
  }

  async #carryOut({ id, text }: Job, shift: Shift): Promise<void> {
    const { queue } = this.member;
    const report = (outcome: JobOutcome) => {
      const requests = shift.opened.requests() - shift.requestsReported;
      shift.requestsReported += requests;
      return queue.complete(id, writeReport({ requests, ...outcome }, this.base.dataset.redact));
    };
    await fetchAndStore(shift.context, shift.opened, readJob(text)).then(
      (result) => {
        if (!result.failure) this.#lastRows = result.digest.rows;
        return report({ result });
      },
      (error: unknown) => {
        if (error instanceof ConnectionLost) throw error;
        if (shift !== this.#shift || this.#signal.aborted) return queue.remove([id]);
        const message = messageOf(error);
        this.base.emit({ type: 'log', level: 'info', message: `gave up a window: ${message}` });
        return report({ error: { message, isUsage: error instanceof UsageError } });
      },
    );
  }
}

/** Fetches and stores the windows that distributed runs queue, until the signal aborts or the database is lost. */
export async function workOnQueue(database: Database, context: Omit<DatasetContext, 'store'>): Promise<never> {
  const { dataset, emit } = context;
  const archives = dataset.sources.filter(({ hasWindows }) => hasWindows);
  if (archives.length === 0) {
    throw new UsageError(
      `${dataset.name} has no source with {from}, so it has no windows to share. Run \`backfill\` by itself.`,
    );
  }
  // A header or proxy that cannot be used is this worker's fault, and must not end a run.
  const trial = openSources(context);
  for (const source of archives) trial.of(source);
  await trial.close();

  const member = await join(database, context, 'worker');
  emit({ type: 'log', level: 'info', message: `waiting for windows of ${dataset.name} at ${database.label}` });
  // One more than a source takes, so that a request is under way while an answer is stored.
  const mostInHand = 1 + Math.max(...archives.map(({ http }) => http.concurrency));
  return new Worker(database, member, context, mostInHand).work();
}
