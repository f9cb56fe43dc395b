import { messageOf } from '../core/errors.js';
import type { Summary } from '../sync/summary.js';

/** Stands in a project's result for a dataset that could not be worked on. */
export const failedSummary = (dataset: string, error: unknown): Summary => ({
  dataset,
  complete: false,
  error: messageOf(error),
  range: null,
  requests: 0,
  windows: { complete: 0, truncated: 0, failed: 0, blocked: 0 },
  records: { new: 0, unchanged: 0, amended: 0, withdrawn: 0 },
  evidence: {},
  sources: [],
  gaps: [],
  unconfirmed: [],
  accepted: [],
  warnings: [],
  advice: [],
  repair: [],
});
