import { closest } from 'fastest-levenshtein';
import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { UsageError } from '../core/errors.js';
import { intersection, type Span, widthOf } from '../core/span.js';
import type { GapOptions, PartitionOptions } from './options.js';
import { lifeOfStream, type Stream, sourcesNamed, streamsOf } from './stream.js';

/** The values that `--partition` names, by name. Empty without the option. */
export function chosenValues({ partition = [] }: PartitionOptions): Map<string, Set<string>> {
  const chosen = new Map<string, Set<string>>();
  for (const text of [partition].flat()) {
    const [, name, value] = /^\s*([^=]+?)\s*=(.*)$/s.exec(text) ?? [];
    if (name === undefined || value === undefined)
      throw new UsageError(`--partition: "${text}" has no name. Write it as name=value, such as symbol=${text}.`);
    chosen.set(name, (chosen.get(name) ?? new Set<string>()).add(value));
  }
  return chosen;
}

const hasNames = ({ partitionNames }: SourceConfig, names: readonly string[]) =>
  names.every((name) => partitionNames.includes(name));

/** Whether a dataset has a source with all the names that `--partition` gives. */
export const hasPartitionNames = ({ sources }: DatasetConfig, options: PartitionOptions): boolean =>
  sources.some((source) => hasNames(source, [...chosenValues(options).keys()]));

/** The streams that `--source` and `--partition` choose, in the config's order. A name or value that none has is refused. */
export function selectStreams(dataset: DatasetConfig, options: Pick<GapOptions, 'source' | 'partition'>): Stream[] {
  const sources = sourcesNamed(dataset, options.source);
  const chosen = [...chosenValues(options)];
  const names = chosen.map(([name]) => name);
  const known = [...new Set(sources.flatMap(({ partitionNames }) => partitionNames))];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const others = known.length > 0 ? `Name one of: ${known.join(', ')}.` : 'Leave the option out.';
    throw new UsageError(`--partition: ${dataset.name} has no partitions named "${unknown}". ${others}`);
  }
  const candidates = sources.filter((source) => hasNames(source, names)).flatMap(streamsOf);
  for (const [name, values] of chosen) {
    const listed = new Set(candidates.map(({ partition }) => partition.values[name] ?? ''));
    const absent = [...values].find((value) => !listed.has(value));
    if (absent === undefined) continue;
    // A secret among the values must not be suggested.
    const shown = [...listed].filter((value) => dataset.redact(value) === value);
    const nearest = shown.length > 0 ? [closest(absent, shown)] : [];
    throw new UsageError(
      `--partition: "${dataset.redact(absent)}" is not among the values of ${name} in ${dataset.name}.${nearest.map((value) => ` The nearest is "${value}".`).join('')}`,
    );
  }
  const streams = candidates.filter(({ partition }) =>
    chosen.every(([name, values]) => values.has(partition.values[name] ?? '')),
  );
  if (streams.length > 0 || chosen.length === 0) return streams;
  throw new UsageError(
    `--partition: no partition of ${dataset.name} has these values of ${names.join(' and ')} together.`,
  );
}

/** The one stream that stands for a source in a trial: the first of those chosen that lived through most of the range. */
export function trialStream(
  dataset: DatasetConfig,
  source: SourceConfig,
  { partition }: PartitionOptions,
  range: Span,
  now: number,
): Stream {
  const streams = selectStreams(dataset, { source: source.name, partition });
  const lived = (stream: Stream) => {
    const span = intersection(range, lifeOfStream(stream, now));
    return span ? widthOf(span) : 0;
  };
  if (streams.length > 0) return streams.reduce((best, stream) => (lived(stream) > lived(best) ? stream : best));
  const parents = source.partitionsFrom?.data.flatMap((list) => list.dataset ?? []) ?? [];
  throw new UsageError(`"${source.name}" has no partitions yet. Fetch ${parents.join(' and ')} first.`);
}
