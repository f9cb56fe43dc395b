import { ExplainedError } from '../core/errors.js';
import { measureLag } from '../operations/lag/lag.js';
import { preview } from '../operations/preview/preview.js';
import { budgetOf } from '../sync/budget/budget-of.js';
import type { GapOptions } from '../sync/options.js';
import type { Summary } from '../sync/summary.js';
import { checkOptions, checkText, type MethodName } from './check-options.js';
import type { DatasetAccess, ProjectCall } from './dataset-access.js';
import { FETCHING, WITHOUT_PARTITIONS } from './needs.js';
import {
  drop,
  gaps,
  hasQuota,
  plan,
  probe,
  reconcile,
  rekey,
  run,
  verifyFile,
  verifySources,
  worker,
} from './operations.js';
import { watchInProject } from './project-watch.js';
import { spellEvent, spellWarnings } from './spell.js';
import type { CallOptions, DatasetRecord, OpenDataset, RecordsOptions, RunOptions, VerifyOptions } from './types.js';

/** Loaded on first use, since the file writers and Postgres' client would slow the start of every run. */
const outputs = () => import('./outputs.js');

/** What is under way on a database, for all the datasets that share it. */
export interface Activity {
  readonly calls: Set<Promise<unknown>>;
  iterators: number;
  /** Stops the calls, and lets go of the database. */
  close(): Promise<void>;
}

interface Surroundings extends Pick<CallOptions, 'onProgress'> {
  readonly activity: Activity;
  /** Set while a call goes through the datasets of a project. */
  readonly projectCall: ProjectCall | undefined;
  checkNeeds(method: MethodName, options: object): void;
}

/** The error as a caller sees it: its commands reach its dataset, and it holds no secret. */
export function explained(
  error: unknown,
  { signal, target }: Pick<DatasetAccess, 'signal' | 'target'>,
  redact: (text: string) => string,
): unknown {
  if (signal.aborted) return signal.reason;
  if (!(error instanceof Error)) return error;
  const message = redact(error instanceof ExplainedError ? error.messageFor(target) : error.message);
  // Assigning would throw for a DOMException, such as the timeout of a `fetch` in the caller's `onRecord`.
  if (message !== error.message)
    Reflect.defineProperty(error, 'message', { value: message, configurable: true, writable: true });
  return error;
}

/** The same config and database, with a call's own signal and listener added. */
function forCall(access: DatasetAccess, { signal, onProgress }: CallOptions): DatasetAccess {
  const own: Pick<DatasetAccess, 'signal' | 'emit'> = {
    signal: signal ? AbortSignal.any([access.signal, signal]) : access.signal,
    emit(event) {
      access.emit(event);
      onProgress?.(spellEvent(event, access.target));
    },
  };
  own.signal.throwIfAborted();
  return {
    ...access,
    ...own,
    withModules: async () => forCall(await access.withModules(), { signal, onProgress }),
    withPartitions: async () => forCall(await access.withPartitions(), { signal, onProgress }),
    context: async () => ({ ...(await access.context()), ...own }),
    readingContext: async () => ({ ...(await access.readingContext()), ...own }),
  };
}

export function createDataset(opened: DatasetAccess, surroundings: Surroundings): OpenDataset {
  const { activity, projectCall, checkNeeds, onProgress } = surroundings;
  const { calls } = activity;
  const root = forCall(opened, { onProgress });
  const { target } = root;
  const { name, timezone, sources, redact, holdsSecret } = root.dataset;
  const hideSecrets = (text: string) => (holdsSecret(text) ? redact(text) : text);

  async function readyFor(method: MethodName, access: DatasetAccess): Promise<DatasetAccess> {
    const loaded = FETCHING.includes(method) ? await access.withModules() : access;
    return WITHOUT_PARTITIONS.includes(method) ? loaded : loaded.withPartitions();
  }

  async function call<Options extends CallOptions, Result>(
    method: MethodName,
    given: Options,
    work: (access: DatasetAccess, options: Options) => Promise<Result>,
  ): Promise<Result> {
    checkOptions(method, given);
    checkNeeds(method, given);
    if (projectCall && (method === 'run' || method === 'gaps'))
      projectCall.budget ??= budgetOf(given as RunOptions, root.clock);
    const access = forCall(root, given);
    const working = readyFor(method, access).then((ready) => work(ready, given));
    calls.add(working);
    try {
      return await working;
    } catch (error) {
      throw explained(error, access, hideSecrets);
    } finally {
      calls.delete(working);
    }
  }

  async function* iterate<Item>(
    method: MethodName,
    given: CallOptions,
    read: (access: DatasetAccess) => AsyncIterable<Item>,
  ) {
    checkOptions(method, given);
    const access = forCall(root, given);
    activity.iterators++;
    try {
      for await (const item of read(await readyFor(method, access))) {
        access.signal.throwIfAborted();
        yield item;
      }
    } catch (error) {
      throw explained(error, access, hideSecrets);
    } finally {
      activity.iterators--;
    }
  }

  async function* batchesOf(access: DatasetAccess, query: string) {
    const { queryDatabase } = await outputs();
    yield* queryDatabase(await access.readingDatabase(), checkText('sql', 'query', query), timezone);
  }

  async function verify(subject: string | (VerifyOptions & GapOptions) = {}, given: VerifyOptions = {}) {
    if (typeof subject !== 'string') return spellWarnings(await call('verify', subject, verifySources), target);
    const result = await call('verify with a file', given, (access) => verifyFile(access, subject, given));
    return { ...result, refetched: result.refetched && spellWarnings(result.refetched, target) };
  }

  /** Between its cycles a watch lets go of the database, unless another call or dataset is using it. */
  const closeIfUnshared = async () => (projectCall || calls.size + activity.iterators > 1 ? undefined : root.close());

  /** A child is told that its parent's run has ended incomplete. */
  function noted(summary: Summary): Summary {
    if (!summary.complete) projectCall?.failed.add(name);
    return spellWarnings(summary, target);
  }

  return {
    name,
    timezone,
    sources: sources.map(({ name, kind, isReadToEnd }) => ({ name, kind, isReadToEnd })),
    redact,
    run: ((given: RunOptions & { dryRun?: boolean } = {}) =>
      call('run', given, async (access) =>
        given.dryRun ? plan(access, given) : noted(await run(access, given)),
      )) as OpenDataset['run'],
    gaps: async (given = {}) => spellWarnings(await call('gaps', given, gaps), target),
    verify: verify as OpenDataset['verify'],
    reconcile: (given = {}) => call('reconcile', given, reconcile),
    status: (given = {}) => call('status', given, async (access) => (await outputs()).status(access, given)),
    probe: (given) => call('probe', given, probe),
    lag: (given = {}) => call('lag', given, async (access) => measureLag(await access.readingContext())),
    preview: (given = {}) =>
      call('preview', given, async (access, { from, to, source, partition, exactNumbers }) => {
        const result = await preview(
          access.dataset,
          { from, to, source, partition },
          hasQuota(access) ? await access.context() : access,
        );
        const records = exactNumbers ? result.records : result.records.map((await outputs()).plainValue);
        return spellWarnings({ ...result, records: records as typeof result.records }, target);
      }),
    export: (given) => call('export', given, async (access) => (await outputs()).exportDataset(access, given)),
    records: <Fields extends object>(given: RecordsOptions = {}) =>
      iterate('records', given, async function* (access) {
        const { existingDatabase, readRecords } = await outputs();
        const records = readRecords(
          await existingDatabase(access),
          access.dataset,
          given,
          access.clock.now(),
          access.signal,
        );
        yield* records as AsyncGenerator<DatasetRecord<Fields>>;
      }),
    sql: <Row extends object>(query: string, given = {}) =>
      call('sql', given, async (access) => {
        const { objectOf } = await outputs();
        const objects: unknown[] = [];
        for await (const { columns, rows } of batchesOf(access, query)) {
          access.signal.throwIfAborted();
          const names = columns.map((column) => column.name);
          for (const values of rows) objects.push(objectOf({ names, values }));
        }
        return objects as Row[];
      }),
    sqlBatches: (query, given = {}) => iterate('sql', given, (access) => batchesOf(access, query)),
    watch: (given) =>
      call('watch', given, async (access) =>
        (await import('./watch.js')).watch(
          { ...access, close: closeIfUnshared },
          projectCall ? watchInProject(given, name, projectCall) : given,
        ),
      ),
    rekey: async (given = {}) => spellWarnings(await call('rekey', given, rekey), target),
    dump: (file, given = {}) =>
      call('dump', given, async (access) => (await outputs()).dump(access, checkText('dump', 'file', file), given)),
    restore: (file, given = {}) =>
      call('restore', given, async (access) =>
        (await outputs()).restoreDataset(access.database, [name], checkText('restore', 'file', file), access.signal),
      ),
    drop: (given = {}) => call('drop', given, drop),
    worker: (given = {}) => call('worker', given, worker),
    close: activity.close,
  };
}
