import type { DatasetConfig } from '../../config/dataset.js';
import { BudgetSpent } from '../../core/budget-spent.js';
import { backfill, phrase } from '../../core/command-line.js';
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
import { findStream } from '../stream.js';
import { type JobOutcome, readJob, writeReport } from './messages.js';
import { type Registration, register } from './registration.js';

/** What is kept for as long as a run lasts, as in a plain run: logins, robots.txt, the browser, and the dataset's ids. */
interface RunState {
  readonly owners: Set<string>;
  readonly context: DatasetContext;
  readonly opened: Sources;
  requestsReported: number;
}

const POLL = { busy: 25, idle: SECOND / 2 };

class Worker {
  readonly #running = new Map<string, Promise<void>>();
  readonly #broken = new AbortController();
  readonly #signal: AbortSignal;
  #state: RunState | undefined;
  #lastRows = 0;

  constructor(
    private readonly database: Database,
    private readonly registration: Registration,
    private readonly base: Omit<DatasetContext, 'store'>,
    private readonly mostRunning: number,
    private readonly currentDataset: () => Promise<DatasetConfig>,
  ) {
    this.#signal = AbortSignal.any([base.signal, this.#broken.signal]);
  }

  async work(): Promise<never> {
    const { registration } = this;
    try {
      for (;;) {
        this.#signal.throwIfAborted();
        const isReported = await registration.heartbeat([...this.#running.keys()]);
        if (isReported && registration.peers.runs === 0) {
          await registration.queue.removeOrphans();
          await this.#closeRunState();
        }
        const job = this.#hasRoom() ? await registration.queue.take() : undefined;
        if (job) await this.#begin(job);
        else await this.base.clock.sleep(this.#state ? POLL.busy : POLL.idle, this.#signal);
      }
    } finally {
      await this.#closeRunState();
      await registration.leave();
    }
  }

  #hasRoom(): boolean {
    const { size } = this.#running;
    return size < this.mostRunning && (size < 2 || (size + 1) * this.#lastRows <= ROWS_IN_MEMORY);
  }

  async #begin(job: Job): Promise<void> {
    const { stream } = readJob(job.text);
    const isOtherRun = this.#running.size === 0 && !this.#state?.owners.has(job.owner);
    // A parent may have gained values since the partitions were derived.
    if (isOtherRun || (this.#state && !findStream(this.#state.context.dataset, stream))) await this.#closeRunState();
    this.#state ??= this.#openRunState(await this.currentDataset());
    if (!findStream(this.#state.context.dataset, stream)) {
      const message = `A worker lacks the partition ${stream.partition} of ${stream.source}. Give all workers the same list, and run this again.`;
      const report = writeReport({ requests: 0, error: { message, isUsage: true } }, this.base.dataset.redact);
      await this.registration.queue.complete(job.id, report);
      return;
    }
    this.#state.owners.add(job.owner);
    const done = this.#runJob(job, this.#state).catch((error: unknown) => this.#broken.abort(error));
    this.#running.set(
      job.id,
      done.finally(() => this.#running.delete(job.id)),
    );
  }

  #openRunState(dataset: DatasetConfig): RunState {
    const { clock } = this.base;
    const context = { ...this.base, dataset, signal: this.#signal, store: createStore(this.database, dataset, clock) };
    const opened = openSources({ ...context, pacer: this.registration.pacer });
    return { owners: new Set(), context, opened, requestsReported: 0 };
  }

  /** Ends the requests under way. Their jobs go back to the run, if it is still there. */
  async #closeRunState(): Promise<void> {
    const state = this.#state;
    this.#state = undefined;
    await state?.opened.close();
    await Promise.all(this.#running.values());
  }

  async #runJob({ id, text }: Job, state: RunState): Promise<void> {
    const { queue } = this.registration;
    const report = (outcome: JobOutcome) => {
      const requests = state.opened.requests() - state.requestsReported;
      state.requestsReported += requests;
      return queue.complete(id, writeReport({ requests, ...outcome }, this.base.dataset.redact));
    };
    await fetchAndStore(state.context, state.opened, readJob(text)).then(
      (result) => {
        if (!result.failure) this.#lastRows = result.digest.rows;
        return report({ result });
      },
      (error: unknown) => {
        if (error instanceof ConnectionLost) throw error;
        if (state !== this.#state || this.#signal.aborted) return queue.remove([id]);
        const message = messageOf(error);
        const reached = error instanceof BudgetSpent ? error.reached : undefined;
        this.base.emit({ type: 'log', level: 'info', message: `gave up a window: ${message}` });
        return report({ error: { message, isUsage: error instanceof UsageError, reached } });
      },
    );
  }
}

/**
 * Fetches and stores the windows that distributed runs queue, until the signal aborts or the database is lost.
 * `currentDataset` gives the config with the partitions that its parents and files have at that moment.
 */
export async function workOnQueue(
  database: Database,
  context: Omit<DatasetContext, 'store'>,
  currentDataset = async () => context.dataset,
): Promise<never> {
  const { dataset, emit } = context;
  const archives = dataset.sources.filter(({ hasWindows }) => hasWindows);
  if (archives.length === 0) {
    throw new UsageError(
      phrase`${dataset.name} has no source with {from}, so it has no windows to share. Run ${backfill()} by itself.`,
    );
  }
  // A header or proxy that cannot be used is this worker's fault. It is found here, so that it ends no run.
  const trial = openSources(context);
  for (const source of archives) trial.of(source);
  await trial.close();
  // So is a file of partitions that is missing here.
  await currentDataset();

  const registration = await register(database, context, 'worker');
  emit({ type: 'log', level: 'info', message: `waiting for windows of ${dataset.name} at ${database.label}` });
  // One more than a source takes, so that a request is under way while an answer is stored.
  const mostRunning = 1 + Math.max(...archives.map(({ http }) => http.concurrency));
  return new Worker(database, registration, context, mostRunning, currentDataset).work();
}
