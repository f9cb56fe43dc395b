import type { InitOptions, OpenDataset, OpenOptions } from './api/types.js';
import type { Config } from './config/schema.js';
import type { InitResult } from './operations/results.js';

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
export type { Config } from './config/schema.js';
export type { CommandLine, CommandTarget, Phrase } from './core/command-line.js';
export { CannotRunError, UsageError } from './core/errors.js';
export type { ProgressEvent, Warning } from './core/events.js';
export { version } from './core/package-version.js';
export type { Status } from './operations/report/status.js';
export type { DumpSummary, InitResult, PreviewResult, RekeyResult, ResultBatch } from './operations/results.js';
export type { TotalsVerification } from './operations/verify/result.js';
export type { LagResult, ProbeResult, SourceVerification } from './sync/results.js';
export type { Gap, Plan, Summary } from './sync/summary.js';

// Both functions load their code when they are called, so that `--help` and a wrong call do not wait for it.

/**
 * Loads a config: a file's path, an object, or by default `backfill.yaml` in the current directory.
 * The database is opened by the first call that needs it.
 */
export async function openDataset(config?: string | Config, options: OpenOptions = {}): Promise<OpenDataset> {
  const { createDataset } = await import('./api/open-dataset.js');
  return createDataset(config, options);
}

/** Writes a config from a URL, a curl command or a preset. */
export async function init(options: InitOptions): Promise<InitResult> {
  const { initConfig } = await import('./api/init.js');
  return initConfig(options);
}
