import type { DatasetConfig, Field, SourceConfig } from '../../config/dataset.js';

type SourceIdentity = Pick<SourceConfig, 'map' | 'keep_unmapped' | 'time' | 'timezone' | 'statesTimezone'> & {
  readonly partitionNames: readonly string[];
};

/** Raise this whenever a raw record would give another row than before. Stored rows are then derived again. */
export const DERIVATION = 2;

/** The settings from which stored hashes and typed values follow. */
export interface Identity extends Pick<DatasetConfig, 'key' | 'null_values' | 'deleted'> {
  /** The version of the encoding that the hashes are made from. */
  readonly hashVersion: 1;
  /** The `DERIVATION` that made the rows. The first wrote none. */
  readonly derivation?: number;
  /** In the order of `typed`. */
  readonly fields: readonly Field[];
  /** Includes the sources that the config no longer lists, since their rows stay. */
  readonly sources: Readonly<Record<string, SourceIdentity>>;
}

const sourceIdentity = ({
  map,
  keep_unmapped,
  time,
  timezone,
  statesTimezone,
  partitionNames,
}: SourceConfig): SourceIdentity => ({
  map,
  keep_unmapped,
  time,
  timezone,
  statesTimezone,
  partitionNames,
});

export const identityOf = (dataset: DatasetConfig, stored?: Identity): Identity => ({
  hashVersion: 1,
  derivation: DERIVATION,
  key: dataset.key.toSorted(),
  fields: dataset.fields,
  null_values: dataset.null_values.toSorted(),
  deleted: dataset.deleted,
  sources: {
    ...stored?.sources,
    ...Object.fromEntries(dataset.sources.map((source) => [source.name, sourceIdentity(source)])),
  },
});

/** The config with the settings that the rows were stored under. What was not recorded then is taken from the config. */
export function asStored(
  config: DatasetConfig,
  { key, fields, null_values, deleted, sources }: Identity,
): DatasetConfig {
  return {
    ...config,
    key: [...key],
    null_values,
    deleted,
    fields: fields.map((field) => {
      const years_from = field.years_from ?? config.fields.find(({ name }) => name === field.name)?.years_from;
      return years_from === undefined ? field : { ...field, years_from };
    }),
    sources: config.sources.flatMap((source) => {
      const stored = sources[source.name];
      if (!stored) return [source];
      const { map, keep_unmapped, time, timezone } = stored;
      const statesTimezone = stored.statesTimezone ?? (timezone !== 'UTC' || source.statesTimezone);
      return [{ ...source, map, keep_unmapped, time, timezone, statesTimezone }];
    }),
  };
}

const differ = (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b);

/** `scale` shapes exports, and no stored row. */
const unscaled = ({ scale, ...field }: Field) => field;

/** The config keys under which stored rows might come out otherwise. A new source changes none. */
export function changedSettings(stored: Identity, wanted: Identity): string[] {
  const ofDataset = (['key', 'fields', 'null_values', 'deleted'] as const).filter((name) =>
    name === 'fields'
      ? differ(stored.fields.map(unscaled), wanted.fields.map(unscaled))
      : differ(stored[name], wanted[name]),
  );
  const ofSources = (['map', 'keep_unmapped', 'time', 'timezone', 'statesTimezone', 'partitionNames'] as const).filter(
    (name) => Object.entries(stored.sources).some(([source, was]) => differ(was[name], wanted.sources[source]?.[name])),
  );
  const keys: Record<string, string> = { partitionNames: 'partitions', statesTimezone: 'timezone' };
  return [...new Set([...ofDataset, ...ofSources].map((name) => keys[name] ?? name))];
}
