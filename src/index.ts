export { openDataset } from './api/open-dataset.js';
export type {
  CallOptions,
  DatasetRecord,
  GapsOptions,
  OpenDataset,
  OpenOptions,
  RecordsOptions,
  RunOptions,
  VerifyOptions,
} from './api/types.js';
export type { Config } from './config/schema.js';
export { CannotRunError, UsageError } from './model/errors.js';
export type { ProgressEvent, Warning } from './model/events.js';
export type { SourceVerification } from './run/results.js';
export type { Gap, Summary } from './run/summary.js';
export type { TotalsVerification } from './verify/result.js';
