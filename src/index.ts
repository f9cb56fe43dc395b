import type { OpenProject } from './api/project-types.js';
import type { InitOptions, OpenDataset, OpenOptions } from './api/types.js';
import type { ProjectConfig } from './config/project-schema.js';
import type { Config } from './config/schema.js';
import type { InitResult } from './operations/results.js';

export type { DatasetOutcome, DatasetSelection, OpenProject, ProjectResult } from './api/project-types.js';
export * as text from './api/text/index.js';
export type {
  CallOptions,
  ChunkWriter,
  DatasetRecord,
  DropOptions,
  DumpOptions,
  ExportOptions,
  ExportResult,
  GapsOptions,
  InitOptions,
  OpenDataset,
  OpenOptions,
  PreviewOptions,
  ProbeOptions,
  ReconcileOptions,
  RecordsOptions,
  RekeyOptions,
  RunOptions,
  StatusOptions,
  VerifyOptions,
  WatchOptions,
  WatchResult,
} from './api/types.js';
export type {
  FetchContext,
  FetchedPage,
  FetchFunction,
  FetchResult,
  RequestFunction,
  SourceRequest,
  TransformFunction,
  TransformResult,
} from './config/code-types.js';
export type { ProjectConfig } from './config/project-schema.js';
export type { Config } from './config/schema.js';
export { BudgetSpent } from './core/budget-spent.js';
export type { CommandLine, CommandTarget, Phrase } from './core/command-line.js';
export { CannotRunError, UsageError } from './core/errors.js';
export type { ProgressEvent, Warning } from './core/events.js';
export { version } from './core/package-version.js';
export type { Status } from './operations/report/status.js';
export type { DumpSummary, InitResult, PreviewResult, RekeyResult, ResultBatch } from './operations/results.js';
export type { ReconciledRecord, Reconciliation } from './operations/verify/reconcile-result.js';
export type { TotalsVerification } from './operations/verify/result.js';
export type { SampleOptions, SampleVerification } from './operations/verify/sample-result.js';
export type { LagResult, ProbeResult, SourceVerification } from './sync/results.js';
export type { Gap, Plan, Summary } from './sync/summary.js';

// These functions load their code when they are called, so that `--help` and a wrong call do not wait for it.

/**
 * Loads a config: a file's path, an object, or by default `backfill.yaml` in the current directory.
 * The database is opened by the first call that needs it. Where there is no config, it is opened at once, and what it
 * holds can be read.
 */
export async function openDataset(config?: string | Config, options: OpenOptions = {}): Promise<OpenDataset> {
  const { createOneDataset } = await import('./api/open-project.js');
  return createOneDataset(config, options);
}

/** As `openDataset`, for a config with `datasets`. The config of one dataset is a project of one. */
export async function openProject(
  config?: string | ProjectConfig | Config,
  options: OpenOptions = {},
): Promise<OpenProject> {
  const { createProject } = await import('./api/open-project.js');
  return createProject(config, options);
}

/** Writes a config from a URL, a curl command or a preset. */
export async function init(options: InitOptions): Promise<InitResult> {
  const { initConfig } = await import('./api/init.js');
  return initConfig(options);
}
