import type { DatasetConfig, Partition, SourceConfig } from '../config/dataset.js';
import { didYouMean } from '../config/problem.js';
import { DAY } from '../core/duration.js';
import { UsageError } from '../core/errors.js';
import { type Grid, gridOf, unitLength } from '../core/grid.js';
import { autoLookback } from '../coverage/lookback.js';
import type { Store, StreamName } from '../store/store.js';

/** One partition of one source. Each stream has a ledger of its own. */
export interface Stream {
  readonly name: StreamName;
  readonly source: SourceConfig;
  readonly partition: Partition;
  readonly grid: Grid;
}

export function sourcesNamed({ sources }: DatasetConfig, name: string | undefined): readonly SourceConfig[] {
  const chosen = sources.filter((source) => name === undefined || source.name === name);
  if (chosen.length > 0) return chosen;
  throw new UsageError(
    `--source: the config has no source "${name}".${didYouMean(
      name ?? '',
      sources.map((source) => source.name),
    )}`,
  );
}

export function streamsOf(source: SourceConfig): Stream[] {
  const grid = gridOf(source);
  return source.partitions.map((partition) => ({
    name: { source: source.name, partition: partition.label },
    source,
    partition,
    grid,
  }));
}

export const findStream = (dataset: DatasetConfig, { source, partition }: StreamName): Stream | undefined =>
  streamsOf(sourcesNamed(dataset, source)[0] as SourceConfig).find(({ name }) => name.partition === partition);

export const isSameStream = (a: StreamName, b: StreamName): boolean =>
  a.source === b.source && a.partition === b.partition;

export const labelOf = ({ name }: Pick<Stream, 'name'>): string =>
  name.partition === null ? name.source : `${name.source} (${name.partition})`;

/** A length of time in the source's smallest windows: at least one. */
const unitsIn = (source: SourceConfig, length: number): number =>
  Math.max(1, Math.floor(length / unitLength(source.window)));

export const unitsInDay = (source: SourceConfig): number => unitsIn(source, DAY);

export const widestWindow = (source: SourceConfig, learnedSpan = Infinity): number =>
  source.filePerUnit ? 1 : unitsIn(source, Math.min(source.window.max, learnedSpan));

/** Whether the source's time field is a date, which stands for its whole day. */
export const hasDates = ({ fields }: DatasetConfig, source: SourceConfig): boolean =>
  fields.find(({ name }) => name === source.time)?.type === 'date';

/** The source's `lookback` in milliseconds. For `auto`, it follows from the lateness seen so far. */
export const lookbackOf = async (store: Store, source: SourceConfig): Promise<number> =>
  source.lookback === 'auto' ? autoLookback(await store.lateness(source)) : source.lookback;
