import type { DatasetConfig, Partition, SourceConfig } from '../config/dataset.js';
import { NO_LIFE } from '../config/partitions.js';
import { didYouMean } from '../config/problem.js';
import { DAY } from '../core/duration.js';
import { UsageError } from '../core/errors.js';
import { createGrid, type Grid, gridOf, toTime, toUnits, unitLength } from '../core/grid.js';
import { intersect, intersection, type Span, union } from '../core/span.js';
import { lifeOf } from '../coverage/coverage.js';
import { autoLookback } from '../coverage/lookback.js';
import type { Store, StreamName } from '../store/store.js';

/** One partition of one source. Each stream has a ledger of its own. */
export interface Stream {
  readonly name: StreamName;
  readonly source: SourceConfig;
  readonly partition: Partition;
  readonly grid: Grid;
  /** The source's lifetime, narrowed to that of the partition's value. Nothing outside it is owed or asked for. */
  readonly lifetime: Span;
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

const streamsBySource = new WeakMap<SourceConfig, ReadonlyMap<string | null, Stream>>();

/** A source's streams by their partitions' labels. They are made once, since a source may have 100,000. */
function streamsByLabel(source: SourceConfig): ReadonlyMap<string | null, Stream> {
  const known = streamsBySource.get(source);
  if (known) return known;
  const grid = gridOf(source);
  const streamOf = (partition: Partition): Stream => ({
    name: { source: source.name, partition: partition.label },
    source,
    partition,
    grid,
    lifetime: lifetimeOf(source, partition, grid),
  });
  const streams = new Map(source.partitions.map((partition) => [partition.label, streamOf(partition)]));
  streamsBySource.set(source, streams);
  return streams;
}

/** A value's life is widened to whole units, since a source cannot be asked for a part of one. */
function lifetimeOf(source: SourceConfig, { lifetime }: Partition, grid: Grid): Span {
  if (!lifetime) return source.lifetime;
  const start = Number.isFinite(lifetime.start) ? grid.startOf(grid.indexOf(lifetime.start)) : lifetime.start;
  const end = Number.isFinite(lifetime.end) ? grid.startOf(grid.indexOf(lifetime.end - 1) + 1) : lifetime.end;
  return intersection(source.lifetime, { start, end }) ?? NO_LIFE;
}

export const streamsOf = (source: SourceConfig): Stream[] => [...streamsByLabel(source).values()];

export const findStream = (dataset: DatasetConfig, { source, partition }: StreamName): Stream | undefined =>
  streamsByLabel(sourcesNamed(dataset, source)[0] as SourceConfig).get(partition);

/** The time that a stream may be asked for: its lifetime, as far as its source still serves it. It may be empty. */
export const lifeOfStream = ({ source, lifetime }: Stream, now: number): Span => lifeOf({ ...source, lifetime }, now);

/** The same in grid units. It has no start where the source has none. */
export function unitsOfLife(stream: Stream, now: number): Span {
  const { start, end } = lifeOfStream(stream, now);
  return {
    start: Number.isFinite(start) ? stream.grid.indexOf(start) : -Infinity,
    end: stream.grid.indexOf(end - 1) + 1,
  };
}

/** The spans with `margin` units on each side, joined where at most `near` units part them. */
export function withMargin(stream: Stream, spans: readonly Span[], margin: number, near: number, now: number): Span[] {
  const widened = spans
    .map((span) => toUnits(stream.grid, span))
    .map(({ start, end }) => ({ start: start - margin, end: end + margin }));
  return intersect(
    union(widened, near).map((units) => toTime(stream.grid, units)),
    [lifeOfStream(stream, now)],
  );
}

/** The time that some of a stream's units stand for, up to now. */
export function timeUpToNow({ grid }: Stream, units: Span, now: number): Span {
  const { start, end } = toTime(grid, units);
  return { start, end: Math.min(end, now) };
}

/** Days, or the stream's own units where those are wider. */
export const dayGridOf = ({ grid, source }: Stream): Grid =>
  grid.length < DAY ? createGrid('day', source.timezone) : grid;

export const isSameStream = (a: StreamName, b: StreamName): boolean =>
  a.source === b.source && a.partition === b.partition;

export const labelOf = ({ name }: Pick<Stream, 'name'>): string =>
  name.partition === null ? name.source : `${name.source} (${name.partition})`;

/** Whether a message starts with the label of a stream that has a partition. */
export const isOfPartition = (message: string): boolean => /^[^:(]+ \(.+\)[:,] /.test(message);

/** A length of time in the source's smallest windows: at least one. */
const unitsIn = (source: SourceConfig, length: number): number =>
  Math.max(1, Math.floor(length / unitLength(source.window)));

export const unitsInDay = (source: SourceConfig): number => unitsIn(source, DAY);

export const widestWindow = (source: SourceConfig, learnedSpan = Infinity): number =>
  source.filePerUnit ? 1 : unitsIn(source, Math.min(source.window.max, learnedSpan));

/** Whether the source's time field is a date, which stands for its whole day. */
export const hasDates = ({ fields }: DatasetConfig, source: SourceConfig): boolean =>
  fields.find(({ name }) => name === source.time)?.type === 'date';

/** The source's `lookback` in milliseconds. For `auto`, it follows from the lateness seen so far, and a feed has none. */
export const lookbackOf = async (store: Store, source: SourceConfig): Promise<number> =>
  source.lookback !== 'auto'
    ? source.lookback
    : source.kind === 'feed'
      ? 0
      : autoLookback(await store.lateness(source));
