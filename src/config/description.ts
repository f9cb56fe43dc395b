// What is stored of a config, so that the dataset can be read without it. Only the keys that are listed here are stored.
import type { DatasetConfig, SourceConfig } from './dataset.js';

export type SourceDescription = Pick<SourceConfig, 'name' | 'kind'> & Partial<SourceConfig>;

export interface Description extends Partial<Omit<DatasetConfig, 'sources'>> {
  readonly sources: readonly SourceDescription[];
}

/** A URL's origin and path. Its user and its query are left out, since no list of names finds every secret there. */
const publicUrl = (url: string) => url.replace(/[?#].*/s, '').replace(/\/\/[^/]*@/, '//');

function describeSource(source: SourceConfig, { redact }: DatasetConfig): SourceDescription {
  const { name, kind, filePerUnit, lifetime, covers, lookback, stale_after, total_is, partitionNames } = source;
  const { split_by, ...window } = source.window;
  const partitions = source.partitions.map(({ values, unquoted, ...partition }) => ({
    ...partition,
    values: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, redact(value)])),
  }));
  return {
    name,
    kind,
    filePerUnit,
    lifetime,
    covers,
    lookback,
    stale_after,
    total_is,
    window,
    partitionNames,
    partitions,
    ...(source.path !== undefined && { path: redact(source.path) }),
    ...(source.incompleteParents && { incompleteParents: source.incompleteParents }),
    url_template: publicUrl(redact(source.url_template)),
  };
}

/** JSON has no infinity, which stands for the open end of a span. */
const withInfinities = (_: string, value: unknown) =>
  value === Infinity || value === -Infinity ? { $number: String(value) } : value;

export function writeDescription(dataset: DatasetConfig): string {
  const { timezone, statesTimezone, time, lookback, published, time_moves, withdrawn } = dataset;
  const sources = dataset.sources.map((source) => describeSource(source, dataset));
  const description = { timezone, statesTimezone, time, lookback, published, time_moves, withdrawn, sources };
  return JSON.stringify(description satisfies Description, withInfinities);
}

export const readDescription = (text: string): Description =>
  JSON.parse(text, (_, value) => (value?.$number?.endsWith?.('Infinity') ? Number(value.$number) : value));
