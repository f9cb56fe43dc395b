import type { Dataset, Partition, Source } from '../config/dataset.js';
import { didYouMean } from '../config/problem.js';
import { DAY } from '../model/duration.js';
import { UsageError } from '../model/errors.js';
import { createGrid, type Grid, NOMINAL_LENGTH } from '../model/grid.js';
import type { StreamName } from '../store/store.js';

/** One source and partition. */
export interface Stream {
  readonly name: StreamName;
  readonly source: Source;
  readonly partition: Partition;
  readonly grid: Grid;
}

export function sourcesNamed({ sources }: Dataset, name: string | undefined): readonly Source[] {
  const chosen = sources.filter((source) => name === undefined || source.name === name);
  if (chosen.length > 0) return chosen;
  throw new UsageError(
    `--source: the config has no source "${name}".${didYouMean(
      name ?? '',
      sources.map((source) => source.name),
    )}`,
  );
}

export function streamsOf(source: Source): Stream[] {
  const grid = createGrid(source.window.unit, source.timezone);
  return source.partitions.map((partition) => ({
    name: { source: source.name, partition: partition.label },
    source,
    partition,
    grid,
  }));
}

export const findStream = (dataset: Dataset, { source, partition }: StreamName): Stream | undefined =>
  streamsOf(sourcesNamed(dataset, source)[0] as Source).find(({ name }) => name.partition === partition);

export const labelOf = ({ name }: Stream): string =>
  name.partition === null ? name.source : `${name.source} (${name.partition})`;

/** A length of time in the source's smallest windows: at least one. */
export const unitsIn = (source: Source, length: number): number =>
  Math.max(1, Math.floor(length / NOMINAL_LENGTH[source.window.unit]));

export const unitsInDay = (source: Source): number => unitsIn(source, DAY);

export const widestWindow = (source: Source, learnedSpan = Infinity): number =>
  source.filePerUnit ? 1 : unitsIn(source, Math.min(source.window.max, learnedSpan));
