// The library's public types for projects. As in types.ts, none may need the types of Node, pg or Luxon.

import type { CommandTarget } from '../core/command-line.js';
import type { Status } from '../operations/report/status.js';
import type { DumpSummary } from '../operations/results.js';
import type { Plan, Summary } from '../sync/summary.js';
import type {
  CallOptions,
  GapsOptions,
  OpenDataset,
  RunOptions,
  StatusOptions,
  WatchOptions,
  WatchResult,
} from './types.js';

export interface DatasetSelection {
  /** Only these datasets. Default: all. */
  readonly dataset?: string | readonly string[] | undefined;
  /** Only the datasets that have a source of this name. */
  readonly source?: string | undefined;
  /** Only the datasets that have partitions of these names. */
  readonly partition?: RunOptions['partition'];
}

/** What a project's method gives, and its command prints with `--json`. */
export interface ProjectResult<Result> {
  /** True if every dataset is. */
  readonly complete: boolean;
  /** In order of dependency. A dataset that could not be worked on has an empty summary, with `error`. */
  readonly datasets: readonly (Result | Summary)[];
}

/** How the work on one dataset ended. */
export type DatasetOutcome<Result> = { readonly dataset: OpenDataset; readonly target: CommandTarget } & (
  | { readonly result: Result }
  | { readonly error: unknown }
);

export interface EachOptions extends DatasetSelection, Pick<CallOptions, 'signal'> {
  /** Start with the dataset that has waited longest for records, as a run does. The outcomes keep their order. */
  readonly longestWaitingFirst?: boolean | undefined;
}

export type ProjectSchedule = Pick<WatchOptions, 'every' | 'cycles' | 'onFailure'>;

export interface OpenProject {
  /** False for the config of one dataset, and for a database that holds one. */
  readonly isProject: boolean;
  /** The datasets' names, in order of dependency. */
  readonly names: readonly string[];
  /** Hides the secrets of all datasets in a text. */
  redact(text: string): string;
  /** The names that a selection means, in order of dependency. */
  select(selection?: DatasetSelection): string[];
  /** One dataset. It needs no name if it is the only one. Closing it closes the project. */
  dataset(name?: string): OpenDataset;
  /**
   * Works on each dataset in order of dependency. They share each host's pace and one budget, and one that throws stops
   * no other. It rejects if all throw the same, as for a wrong date.
   */
  each<Result>(
    work: (dataset: OpenDataset, target: CommandTarget) => Promise<Result>,
    options?: EachOptions,
  ): Promise<DatasetOutcome<Result>[]>;
  /** Repeats `each` on a schedule, and gives the outcomes of the last cycle. */
  repeat<Result>(
    work: (dataset: OpenDataset, target: CommandTarget) => Promise<Result>,
    options?: EachOptions & ProjectSchedule,
  ): Promise<DatasetOutcome<Result>[]>;
  run(options: RunOptions & DatasetSelection & { readonly dryRun: true }): Promise<ProjectResult<Plan>>;
  run(
    options?: RunOptions & DatasetSelection & { readonly dryRun?: false | undefined },
  ): Promise<ProjectResult<Summary>>;
  gaps(options?: GapsOptions & DatasetSelection): Promise<ProjectResult<Summary>>;
  /** With `html` or `write`, one page covers the datasets. */
  status(options?: StatusOptions & DatasetSelection): Promise<ProjectResult<Status>>;
  /** Updates the datasets in turn, again and again. Each record has `_dataset`. */
  watch(options: WatchOptions & DatasetSelection): Promise<ProjectResult<WatchResult & { readonly dataset: string }>>;
  /** Runs one read-only query over the views of all datasets. */
  sql: OpenDataset['sql'];
  /** Reads a dump of any of the datasets, or with no config any dump, into the database. */
  restore(file: string, options?: CallOptions & Pick<DatasetSelection, 'dataset'>): Promise<DumpSummary>;
  /** Fetches the windows that distributed runs of the datasets queue, until it is aborted or the project is closed. */
  worker(options?: CallOptions & Pick<DatasetSelection, 'dataset'>): Promise<never>;
  /** Stops the calls under way, and lets go of the database. */
  close(): Promise<void>;
}
