import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { hashOf } from '../../core/hash.js';

/** Raised when a job or its result changes shape, so that releases that differ in that do not work together. */
const JOB_FORMAT = 1;

/**
 * The settings of a source that decide what is stored. Those left out are about how one machine reaches the source,
 * or about which time the run asks for. The request's shape is in the source's fingerprint, which stays in.
 */
function settingsToMatch(source: SourceConfig) {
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
    partitions,
    partitionWarnings,
    incompleteParents,
    ...settings
  } = source;
  // Partitions from data change from run to run, so only where they come from counts.
  return source.partitionsFrom ? settings : { ...settings, partitions };
}

/**
 * A name that is equal for configs that request and store the same. It keeps a worker with another config from
 * taking jobs, since the run could not trust its rows and evidence.
 */
export function queueNameOf({ name, lookback, sources, ...settings }: DatasetConfig): string {
  const text = JSON.stringify([JOB_FORMAT, settings, sources.map(settingsToMatch)]);
  return `${name}-${hashOf(text).slice(0, 16)}`;
}
