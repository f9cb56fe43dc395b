import type { Dataset, Field, Source } from '../config/dataset.js';

type SourceIdentity = Pick<Source, 'map' | 'keep_unmapped' | 'time' | 'timezone'> & {
  readonly partitionNames: readonly string[];
};

/** The settings from which stored hashes and typed values follow. */
export interface Identity extends Pick<Dataset, 'key' | 'null_values' | 'deleted'> {
  /** Of the encoding under the hashes. */
  readonly hashVersion: 1;
  /** In the order of `typed`. */
  readonly fields: readonly Field[];
  /** With those that the config no longer lists, whose rows stay. */
  readonly sources: Readonly<Record<string, SourceIdentity>>;
}

const sourceIdentity = ({ map, keep_unmapped, time, timezone, partitions }: Source): SourceIdentity => ({
  map,
  keep_unmapped,
  time,
  timezone,
  partitionNames: Object.keys(partitions[0]?.values ?? {}),
});

export const identityOf = (dataset: Dataset, stored?: Identity): Identity => ({
  hashVersion: 1,
  key: dataset.key.toSorted(),
  fields: dataset.fields,
  null_values: dataset.null_values.toSorted(),
  deleted: dataset.deleted,
  sources: {
    ...stored?.sources,
    ...Object.fromEntries(dataset.sources.map((source) => [source.name, sourceIdentity(source)])),
  },
});

const differ = (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b);

/** The config keys under which stored rows might come out otherwise. A new source changes none. */
export function changedSettings(stored: Identity, wanted: Identity): string[] {
  const ofDataset = (['key', 'fields', 'null_values', 'deleted'] as const).filter((name) =>
    differ(stored[name], wanted[name]),
  );
  const ofSources = (['map', 'keep_unmapped', 'time', 'timezone', 'partitionNames'] as const).filter((name) =>
    Object.entries(stored.sources).some(([source, was]) => differ(was[name], wanted.sources[source]?.[name])),
  );
  return [...ofDataset, ...ofSources].map((name) => (name === 'partitionNames' ? 'partitions' : name));
}
