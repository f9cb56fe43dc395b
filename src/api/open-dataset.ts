import type { Config } from '../config/schema.js';
import { UsageError } from '../core/errors.js';
import type { GapOptions } from '../sync/options.js';
import { checkOptions, type Method } from './check-options.js';
import { gaps, run, verifyFile, verifySources } from './operations.js';
import type { CallOptions, DatasetRecord, OpenDataset, OpenOptions, RecordsOptions, VerifyOptions } from './types.js';
import { openWorkspace, type Workspace } from './workspace.js';

/** The same config and database, with a call's own signal and listener added. */
function forCall(workspace: Workspace, { signal, onProgress }: CallOptions): Workspace {
  const own: Pick<Workspace, 'signal' | 'emit'> = {
    signal: signal ? AbortSignal.any([workspace.signal, signal]) : workspace.signal,
    emit(event) {
      workspace.emit(event);
      onProgress?.(event);
    },
  };
  own.signal.throwIfAborted();
  return {
    ...workspace,
    ...own,
    session: async () => ({ ...(await workspace.session()), ...own }),
    readingSession: async () => ({ ...(await workspace.readingSession()), ...own }),
  };
}

/** Loads a config, given as a file's path or as an object. The database is opened by the first call that needs it. */
export async function openDataset(config: string | Config, options: OpenOptions = {}): Promise<OpenDataset> {
  checkOptions('openDataset', options);
  const closing = new AbortController();
  const shared = {
    database: options.database,
    env: options.env ?? process.env,
    emit: () => {},
    signal: closing.signal,
  };
  const workspace = forCall(openWorkspace(config, shared), options);
  const underWay = new Set<Promise<unknown>>();

  async function call<T>(
    method: Method,
    callOptions: CallOptions,
    work: (scoped: Workspace) => Promise<T>,
  ): Promise<T> {
    checkOptions(method, callOptions);
    const scoped = forCall(workspace, callOptions);
    const working = work(scoped);
    underWay.add(working);
    try {
      return await working;
    } catch (error) {
      scoped.signal.throwIfAborted();
      if (error instanceof Error && workspace.dataset.holdsSecret(error.message))
        error.message = workspace.dataset.redact(error.message);
      throw error;
    } finally {
      underWay.delete(working);
    }
  }

  const verify = (subject: string | (VerifyOptions & GapOptions) = {}, fileOptions: VerifyOptions = {}) =>
    typeof subject === 'string'
      ? call('verify with a file', fileOptions, (scoped) => verifyFile(scoped, subject, fileOptions))
      : call('verify', subject, (scoped) => verifySources(scoped, subject));

  return {
    name: workspace.dataset.name,
    run: (given = {}) => call('run', given, (scoped) => run(scoped, given)),
    gaps: (given = {}) => call('gaps', given, (scoped) => gaps(scoped, given)),
    verify: verify as OpenDataset['verify'],
    async *records<Fields extends object>(given: RecordsOptions = {}) {
      checkOptions('records', given);
      const { readRecords } = await import('../operations/export/read-records.js');
      const { dataset, clock, signal } = forCall(workspace, given);
      const database = workspace.isNew() ? null : await workspace.database();
      yield* readRecords(database, dataset, given, clock.now(), signal) as AsyncGenerator<DatasetRecord<Fields>>;
    },
    async close() {
      closing.abort(new UsageError(`${workspace.dataset.name} is closed. Open it again with openDataset.`));
      await Promise.allSettled(underWay);
      await workspace.close();
    },
  };
}
