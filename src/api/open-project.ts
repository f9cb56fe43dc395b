import type { ProjectMember } from '../config/project.js';
import type { CommandTarget } from '../core/command-line.js';
import { messageOf, UsageError } from '../core/errors.js';
import type { ProgressEvent } from '../core/events.js';
import { intervalOf, pauseAfter } from '../operations/watch/schedule.js';
import { createLocalPacer } from '../source/http/pacer.js';
import { checkOptions, checkText, type MethodName } from './check-options.js';
import { accessDataset, type ProjectCall } from './dataset-access.js';
import { failedSummary } from './failed-summary.js';
import { checkNeeds, dumpIsReadOnly } from './needs.js';
import { type Activity, createDataset, explained } from './open-dataset.js';
import { accessProject } from './project-access.js';
import type {
  DatasetOutcome,
  DatasetSelection,
  EachOptions,
  OpenProject,
  ProjectResult,
  ProjectSchedule,
} from './project-types.js';
import { longestWaitingFirst, namesOf, onlyMember, selectMembers } from './select-datasets.js';
import { spellEvent } from './spell.js';
import type { CallOptions, OpenDataset, OpenOptions, RunOptions } from './types.js';

type Work<Result> = (dataset: OpenDataset, target: CommandTarget) => Promise<Result>;

const errorsOf = (outcomes: readonly DatasetOutcome<unknown>[]) =>
  outcomes.flatMap((outcome) => ('error' in outcome ? [outcome.error] : []));

/** An error that every dataset has is the call's, such as a wrong date or a database that is down. */
function throwIfCommon<Result>(outcomes: DatasetOutcome<Result>[]): DatasetOutcome<Result>[] {
  const errors = errorsOf(outcomes);
  if (errors.length === outcomes.length && new Set(errors.map(messageOf)).size === 1) throw errors[0];
  return outcomes;
}

function resultOf<Result extends object>(outcomes: readonly DatasetOutcome<Result>[]): ProjectResult<Result> {
  const datasets = outcomes.map((each) =>
    'error' in each ? failedSummary(each.dataset.name, each.error) : each.result,
  );
  return { complete: datasets.every((each) => !('complete' in each) || each.complete), datasets };
}

export async function createProject(
  config: string | object | undefined,
  options: OpenOptions,
  opener = 'openProject',
): Promise<OpenProject> {
  checkOptions('openDataset', options, opener);
  const { database, env = process.env, target } = options;
  const closing = new AbortController();
  const signal = AbortSignal.any([closing.signal, ...(options.signal ? [options.signal] : [])]);
  signal.throwIfAborted();
  const emit = (event: ProgressEvent) => options.onProgress?.(spellEvent(event, target));
  const project = await accessProject(config, { database, env, target, emit, signal });
  const { members, origin, storage, clock, isProject } = project;
  const redact = (text: string) => members.reduce((rest, { dataset }) => dataset.redact(rest), text);

  const activity: Activity = {
    calls: new Set(),
    iterators: 0,
    async close() {
      const what = isProject ? 'The project' : namesOf(members).join();
      closing.abort(new UsageError(`${what} is closed. Open it again with ${opener}.`));
      await Promise.allSettled(activity.calls);
      await storage.close();
    },
  };
  const open = (member: ProjectMember, call?: ProjectCall) =>
    createDataset(accessDataset({ ...project, emit() {} }, member, call), {
      activity,
      projectCall: call,
      onProgress: options.onProgress,
      checkNeeds: (method, flags) => checkNeeds(project, member, method, flags),
    });
  const signalOf = (given: Pick<CallOptions, 'signal'>) => AbortSignal.any([signal, given.signal ?? signal]);

  /** For the work that is the project's own, and no single dataset's. */
  async function call<Result>(given: CallOptions, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const own = signalOf(given);
    own.throwIfAborted();
    const working = work(own);
    activity.calls.add(working);
    try {
      return await working;
    } catch (error) {
      throw explained(error, { signal: own, target }, redact);
    } finally {
      activity.calls.delete(working);
    }
  }

  async function inTurn<Result>(work: Work<Result>, given: EachOptions): Promise<DatasetOutcome<Result>[]> {
    const shared: ProjectCall = { pacer: createLocalPacer(clock), failed: new Set() };
    const outcomes: DatasetOutcome<Result>[] = [];
    const chosen = selectMembers(project, given);
    for (const member of given.longestWaitingFirst ? await longestWaitingFirst(project, chosen) : chosen) {
      const dataset = open(member, shared);
      const own = { dataset, target: accessDataset(project, member).target ?? {} };
      try {
        outcomes.push({ ...own, result: await work(dataset, own.target) });
      } catch (error) {
        if (shared.hasOutputFailed) throw error;
        shared.failed.add(dataset.name);
        outcomes.push({ ...own, error });
      }
      signalOf(given).throwIfAborted();
    }
    return namesOf(chosen).flatMap((name) => outcomes.filter(({ dataset }) => dataset.name === name));
  }

  const each: OpenProject['each'] = async (work, given = {}) => throwIfCommon(await inTurn(work, given));

  async function repeat<Result>(work: Work<Result>, given: EachOptions & ProjectSchedule = {}) {
    const { every, cycles = Infinity, onFailure } = given;
    const interval = intervalOf(every);
    for (let count = 1; ; count++) {
      const startedAt = clock.now();
      const outcomes = await inTurn(work, given);
      const isWrongCall = outcomes.every((outcome) => 'error' in outcome && outcome.error instanceof UsageError);
      if (count >= cycles || (count === 1 && isWrongCall)) return throwIfCommon(outcomes);
      for (const outcome of outcomes) {
        if ('error' in outcome)
          onFailure?.(
            `${outcome.dataset.name}: this cycle failed, and the next will try again: ${messageOf(outcome.error)}`,
          );
      }
      if (activity.calls.size + activity.iterators === 0) await storage.close();
      await clock.sleep(pauseAfter(clock.now() - startedAt, interval), signalOf(given));
    }
  }

  /** The options that each dataset's own method takes. */
  function ownOptions<Options extends DatasetSelection>(method: MethodName, given: Options): Omit<Options, 'dataset'> {
    const { dataset, ...own } = given;
    checkOptions(method, own);
    return own;
  }

  async function fetchEach(method: 'run' | 'gaps', given: RunOptions & DatasetSelection = {}) {
    const own = ownOptions(method, given);
    return resultOf(await each((dataset) => dataset[method](own), { ...given, longestWaitingFirst: true }));
  }

  return {
    isProject,
    names: namesOf(members),
    redact,
    select: (selection = {}) => namesOf(selectMembers(project, selection)),
    dataset: (name) => open(onlyMember(project, name)),
    each,
    repeat,
    run: ((given?: RunOptions) => fetchEach('run', given)) as OpenProject['run'],
    gaps: (given) => fetchEach('gaps', given),
    async status(given = {}) {
      const { html, write, ...own } = ownOptions('status', given);
      const result = resultOf(await each((dataset) => dataset.status(own), given));
      if (html === undefined && !write) return result;
      const { writeProjectReport } = await import('./project-report.js');
      await call(given, (signal) => writeProjectReport({ ...project, signal }, result, given));
      return result;
    },
    async watch(given) {
      const own = ownOptions('watch', given);
      if ((own.where ?? own.message) !== undefined && selectMembers(project, given).length > 1)
        throw new UsageError('--where and --message name the fields of one dataset. Choose it with --dataset.');
      const once = async (dataset: OpenDataset) => ({
        dataset: dataset.name,
        ...(await dataset.watch({ ...own, cycles: 1 })),
      });
      return resultOf(await repeat(once, { ...given, longestWaitingFirst: true }));
    },
    sql: async (query, given) => open(selectMembers(project, {})[0] as ProjectMember).sql(query, given),
    restore: async (file, given = {}) =>
      call(ownOptions('restore', given), async (signal) => {
        if (origin === 'dump') throw dumpIsReadOnly();
        const named = given.dataset === undefined ? null : [given.dataset].flat();
        const wanted = origin === 'database' ? named : namesOf(selectMembers(project, given));
        const { restoreDataset } = await import('../operations/dump/restore.js');
        return restoreDataset(storage.database, wanted, checkText('restore', 'file', file), signal);
      }),
    async worker(given = {}) {
      const own = ownOptions('worker', given);
      const chosen = selectMembers(project, given);
      const withWindows = chosen.filter(({ dataset }) => dataset.sources.some(({ hasWindows }) => hasWindows));
      const ended = new AbortController();
      const shared = { ...own, signal: AbortSignal.any([signalOf(given), ended.signal]) };
      const workers = (withWindows.length > 0 ? withWindows : chosen).map((member) => open(member).worker(shared));
      try {
        return await Promise.race(workers);
      } finally {
        ended.abort();
        await Promise.allSettled(workers);
      }
    },
    close: activity.close,
  };
}

export async function createOneDataset(
  config: string | object | undefined,
  options: OpenOptions,
): Promise<OpenDataset> {
  const project = await createProject(config, options, 'openDataset');
  try {
    return project.dataset();
  } catch (error) {
    await project.close();
    throw error;
  }
}
