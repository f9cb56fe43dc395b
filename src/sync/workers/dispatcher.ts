import { randomUUID } from 'node:crypto';
import { BudgetSpent } from '../../core/budget-spent.js';
import { backfill, phrase, spellPhrase } from '../../core/command-line.js';
import { formatDuration, MINUTE, SECOND } from '../../core/duration.js';
import { CannotRunError, UsageError } from '../../core/errors.js';
import { abortable } from '../../source/http/abortable.js';
import type { Database } from '../../store/db/database.js';
import type { DatasetContext } from '../context.js';
import type { Dispatcher } from '../dispatcher.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import { readReport, writeJob } from './messages.js';
import { type Registration, register } from './registration.js';

/** A window that the run waits for. */
interface PendingJob {
  readonly job: FetchTask;
  /** How many workers died while they held it. */
  readonly deaths: number;
  resolve(result: StoredAnswer): void;
  reject(error: unknown): void;
}

const POLL = 25;
const MOST_DEATHS = 5;
/** The run is silent this long, since workers that start together with it need a moment. */
const WAIT_BEFORE_NOTICE = 3 * SECOND;
const WAIT_WITH_MISMATCHED = 20 * SECOND;
const LONGEST_WAIT = 10 * MINUTE;

/** Queues a run's windows, and brings back what the workers report. */
class QueueDispatcher implements Dispatcher {
  readonly #unsent: PendingJob[] = [];
  readonly #sent = new Map<string, PendingJob>();
  #requests = 0;
  #withoutWorkers: { since: number; isLogged: boolean } | null = null;

  constructor(
    private readonly registration: Registration,
    private readonly context: DatasetContext,
  ) {}

  get pacer() {
    return this.registration.pacer;
  }

  workers = () => this.registration.peers.workers;
  requests = () => this.#requests;

  fetch(job: FetchTask, signal: AbortSignal): Promise<StoredAnswer> {
    const result = new Promise<StoredAnswer>((resolve, reject) =>
      this.#unsent.push({ job, deaths: 0, resolve, reject }),
    );
    return abortable(result, signal);
  }

  /** Queues new jobs and collects reports, until `stop` aborts. */
  async poll(stop: AbortSignal): Promise<void> {
    const { registration } = this;
    while (!stop.aborted) {
      await registration.heartbeat([]);
      for (const pending of this.#unsent.splice(0)) {
        const id = randomUUID();
        this.#sent.set(id, pending);
        await registration.queue.add({ id, owner: registration.id, text: writeJob(pending.job) });
      }
      if (this.#sent.size > 0) await this.#collect();
      this.#checkForWorkers();
      await this.context.clock.sleep(POLL);
    }
  }

  async #collect(): Promise<void> {
    const states = await this.registration.queue.statesOf([...this.#sent.keys()]);
    const ended: string[] = [];
    for (const [id, pending] of this.#sent) {
      const state = states.find((each) => each.id === id);
      // A worker that is stopped removes its jobs.
      if (!state) this.#unsent.push(pending);
      else if (state.result !== null) this.#deliver(pending, state.result);
      else if (state.isAbandoned) this.#requeue(pending);
      else continue;
      this.#sent.delete(id);
      ended.push(id);
    }
    await this.registration.queue.remove(ended);
  }

  #deliver({ resolve, reject }: PendingJob, text: string): void {
    const report = readReport(text);
    this.#requests += report.requests;
    if ('result' in report) resolve(report.result);
    else if (report.error.reached) reject(new BudgetSpent(report.error.reached));
    else if (report.error.isUsage) reject(new UsageError(report.error.message));
    else reject(new CannotRunError(`A worker could not go on: ${report.error.message}`));
  }

  #requeue(pending: PendingJob): void {
    const deaths = pending.deaths + 1;
    const { source } = pending.job.stream;
    if (deaths >= MOST_DEATHS) {
      throw new CannotRunError(
        `${deaths} workers died on one window of ${source}. If they ran out of memory, lower window.max or http.max_body.`,
      );
    }
    this.context.emit({
      type: 'log',
      level: 'info',
      message: `${source}: a worker fell silent, so another takes its window`,
    });
    this.#unsent.push({ ...pending, deaths });
  }

  #checkForWorkers(): void {
    const { workers, mismatched } = this.registration.peers;
    const { clock, emit } = this.context;
    if (workers > 0 || this.#sent.size === 0) {
      this.#withoutWorkers = null;
      return;
    }
    this.#withoutWorkers ??= { since: clock.now(), isLogged: false };
    const waited = clock.now() - this.#withoutWorkers.since;
    const advice = spellPhrase(phrase`Start ${backfill('worker')} with this config and database`, this.context.target);
    if (mismatched > 0 && waited > WAIT_WITH_MISMATCHED)
      throw new UsageError(`The workers have another config or version of backfill. ${advice}.`);
    if (waited > LONGEST_WAIT)
      throw new CannotRunError(`No worker came in ${formatDuration(LONGEST_WAIT)}. ${advice}, and run this again.`);
    if (waited < WAIT_BEFORE_NOTICE || this.#withoutWorkers.isLogged) return;
    this.#withoutWorkers.isLogged = true;
    emit({ type: 'log', level: 'info', message: `waiting for a worker. ${advice}` });
  }
}

/** Runs `work` with a context whose archives are fetched by workers. */
export async function withWorkers<T>(
  database: Database,
  context: DatasetContext,
  work: (context: DatasetContext) => Promise<T>,
): Promise<T> {
  const registration = await register(database, context, 'run');
  const dispatcher = new QueueDispatcher(registration, context);
  const [done, broken] = [new AbortController(), new AbortController()];
  const polling = dispatcher.poll(done.signal).catch((error: unknown) => broken.abort(error));
  try {
    return await work({ ...context, dispatcher, signal: AbortSignal.any([context.signal, broken.signal]) });
  } finally {
    done.abort();
    await polling;
    await registration.leave();
  }
}
