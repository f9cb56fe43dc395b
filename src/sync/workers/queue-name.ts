import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { hashOf } from '../../core/hash.js';

/** Raised when a job or its result changes shape, so that releases that differ in that do not work together. */
const JOB_FORMAT = 1;

/** How a machine reaches a source is its own affair, and which time is asked for is the run's. The fingerprint stands for the request. */
function bearingOnAnswers(source: SourceConfig) {
  const {
    http,
    url_template,
    body,
    form,
    folder,
    moduleText,
    options,
    lifetime,
    covers,
    lookback,
    stale_after,
    ...settings
  } = source;
  return settings;
}

/** The same for configs that ask the same and store the same. A worker with any other would write rows and evidence that the run cannot trust. */
export function queueNameOf({ name, lookback, sources, ...settings }: DatasetConfig): string {
  const text = JSON.stringify([JOB_FORMAT, settings, sources.map(bearingOnAnswers)]);
  return `${name}-${hashOf(text).slice(0, 16)}`;
}
