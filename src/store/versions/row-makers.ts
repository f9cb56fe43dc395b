import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import type { StoredStream } from '../../history/streams.js';
import { createRowMaker, type RowMaker } from '../../records/row-maker.js';
import type { Catalog } from '../catalog/catalog.js';

/** The row maker of each stored stream, also of those that the config no longer lists. */
export function createRowMakers(dataset: DatasetConfig, catalog: Catalog): (stream: number | undefined) => RowMaker {
  const makers = new Map<number | undefined, RowMaker>();
  const streams = new Map<number | undefined, StoredStream>(catalog.streams.map((stream) => [stream.id, stream]));
  const partitions = new Map(
    dataset.sources.map((source) => [source, new Map(source.partitions.map((each) => [each.label, each]))]),
  );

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
      const listed = partitions.get(from)?.get(stream.partition);
      maker = createRowMaker(dataset, from, listed ?? { label: stream.partition, values: stream.values });
      makers.set(id, maker);
    }
    return maker;
  };
}
