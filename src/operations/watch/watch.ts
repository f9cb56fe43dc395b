import { ExplainedError, messageOf, UsageError } from '../../core/errors.js';
import type { Database } from '../../store/db/database.js';
import { countWaiting, deliverNext, forgetWatching, STDOUT, startWatching } from '../../store/queries/watch.js';
import type { DatasetContext } from '../../sync/context.js';
import type { Summary } from '../../sync/summary.js';
import type { WriteChunk } from '../export/output-file.js';
import { counted } from '../report/wording.js';
import { type Alert, announceNew, checkAlert } from './announce.js';
import { parseTemplate } from './message.js';
import { createReceiver, type Receiver } from './receiver.js';
import { pauseAfter } from './schedule.js';

export interface WatchSchedule {
  /** From the start of one cycle to the start of the next, in milliseconds. */
  readonly every: number;
  /** May be infinite. */
  readonly cycles: number;
  readonly notify?: string | undefined;
  readonly where?: string | undefined;
  readonly changes?: boolean | undefined;
  readonly message?: string | undefined;
}

export interface Cycle {
  /** Null if the update did not reach its end. */
  readonly summary: Summary | null;
  /** What stopped the cycle, or its update. */
  readonly error: unknown;
  /** Records that the receiver has yet to take. */
  readonly waiting: number;
}

export interface WatchContext extends Omit<DatasetContext, 'store'> {
  database(): Promise<Database>;
  context(): Promise<DatasetContext>;
  /** Called after each cycle. The next call of `database` or `context` must open it again. */
  close(): Promise<void>;
  update(context: DatasetContext): Promise<Summary>;
  /** Takes the JSON lines. If it rejects, the watch ends, and the next one writes them again. */
  readonly write: WriteChunk;
  /** Told of each update that reaches its end. */
  onUpdate(summary: Summary, elapsed: number): void;
  /** Told of each failure that the watch outlives. */
  onFailure(message: string): void;
}

async function emptyOutbox(
  database: Database,
  { dataset, emit, onFailure }: WatchContext,
  receiver: Receiver,
): Promise<number> {
  const subscription = { dataset, receiver: receiver.id };
  let refusal: string | null = null;
  const deliver = async (body: string, key: string) => {
    refusal = await receiver.send(body, key);
    return refusal === null;
  };
  while (await deliverNext(database, subscription, deliver));
  const { own: waiting, others } = await countWaiting(database, subscription);
  if (others > 0) {
    const message = `The outbox of another URL keeps ${counted(others, 'record')}, until a watch names that URL again.`;
    emit({ type: 'log', level: 'info', message });
  }
  if (refusal === null) return 0;
  onFailure(`--notify failed: ${refusal}. The outbox keeps ${counted(waiting, 'record')} to send again.`);
  return waiting;
}

async function runCycle(context: WatchContext, receiver: Receiver | null, alert: Alert): Promise<Cycle> {
  const { signal } = context;
  try {
    const database = await context.database();
    const opened = await context.context();
    await opened.store.prepare();
    await checkAlert(database, alert);
    const isFirstWatch = await startWatching(database, alert);
    const outcome = await context.update(opened).then(
      (summary) => ({ summary, error: null }),
      (error: unknown) => ({ summary: null, error }),
    );
    signal.throwIfAborted();
    // A refused first watch keeps no position, or the next would announce the whole first load as new.
    if (isFirstWatch && outcome.error instanceof UsageError) await forgetWatching(database, alert);
    await announceNew(database, opened, context.write, alert);
    return { ...outcome, waiting: receiver ? await emptyOutbox(database, context, receiver) : 0 };
  } finally {
    await context.close();
  }
}

/** Runs the cycles, and gives the last. Only a wrong call in the first, an abort or a failure of `write` ends it early. */
export async function watchDataset(schedule: WatchSchedule, context: WatchContext): Promise<Cycle> {
  const { every, cycles, notify, where, changes, message } = schedule;
  const { dataset, clock, signal } = context;
  const template = message === undefined ? undefined : parseTemplate(message);
  const receiver = notify === undefined ? null : createReceiver(notify, context);
  const alert = { dataset, receiver: receiver?.id ?? STDOUT, where, changes, template };
  let outputFailed = false;
  const write: WriteChunk = (chunk) =>
    context.write(chunk).catch((error: unknown) => {
      outputFailed = true;
      throw error;
    });
  try {
    for (let count = 1; ; count++) {
      const startedAt = clock.now();
      const cycle = await runCycle({ ...context, write }, receiver, alert).catch(
        (error: unknown): Cycle => ({ summary: null, error, waiting: 0 }),
      );
      signal.throwIfAborted();
      if (outputFailed || (count === 1 && cycle.error instanceof UsageError)) throw cycle.error;
      if (cycle.summary) context.onUpdate(cycle.summary, clock.now() - startedAt);
      if (count >= cycles) return cycle;
      if (cycle.error)
        context.onFailure(
          `this cycle failed, and the next will try again: ${cycle.error instanceof ExplainedError ? cycle.error.messageFor(context.target) : messageOf(cycle.error)}`,
        );
      await clock.sleep(pauseAfter(clock.now() - startedAt, every), signal);
    }
  } finally {
    await receiver?.close();
  }
}
