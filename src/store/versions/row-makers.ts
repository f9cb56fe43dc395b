import type { DatasetConfig, Partition, SourceConfig } from '../../config/dataset.js';
import { type StoredStream, streamsById } from '../../history/streams.js';
import { createRowMaker, type RowMaker } from '../../records/row-maker.js';
import type { Catalog } from '../catalog/catalog.js';

const byLabel = new WeakMap<SourceConfig, ReadonlyMap<string | null, Partition>>();

/** Made once for each source, and not for each batch of keys that is settled. */
function partitionsByLabel(source: SourceConfig): ReadonlyMap<string | null, Partition> {
  const known = byLabel.get(source) ?? new Map(source.partitions.map((each) => [each.label, each]));
  byLabel.set(source, known);
  return known;
}

/** The row maker of each stored stream, also of those that the config no longer lists. */
export function createRowMakers(dataset: DatasetConfig, catalog: Catalog): (stream: number | undefined) => RowMaker {
  const makers = new Map<number | undefined, RowMaker>();
  const streams: ReadonlyMap<number | undefined, StoredStream> = streamsById(catalog);

  function sourceNamed(name: string): SourceConfig {
    const listed = dataset.sources.find((source) => source.name === name);
    if (listed) return listed;
    const { map, time, ...rest } = catalog.identity.sources[name] ?? {};
    const source = { ...(dataset.sources[0] as SourceConfig), ...rest, name, map, time };
    return { ...source, statesTimezone: source.statesTimezone || source.timezone !== 'UTC' };
  }

  return (id) => {
    let maker = makers.get(id);
    if (!maker) {
      const stream = streams.get(id);
      const source = catalog.sources.find((each) => each.id === stream?.source);
      if (!stream || !source) throw new Error(`A stored row names the unknown stream ${id}`);
      const from = sourceNamed(source.name);
      // A stream's stored values name variables, where the config has what those stand for.
      const listed = dataset.sources.includes(from) ? partitionsByLabel(from).get(stream.partition) : undefined;
      maker = createRowMaker(dataset, from, listed ?? { label: stream.partition, values: stream.values });
      makers.set(id, maker);
    }
    return maker;
  };
}
