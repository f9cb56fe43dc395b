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
export { CannotRunError, UsageError } from './core/errors.js';
export type { ProgressEvent, Warning } from './core/events.js';
export type { TotalsVerification } from './operations/verify/result.js';
export type { SourceVerification } from './sync/results.js';
export type { Gap, Summary } from './sync/summary.js';
