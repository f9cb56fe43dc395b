// A source is known by what it asks for, so another name in the config is no other source.
import type { DatasetConfig } from '../../config/dataset.js';
import { changedParts, fingerprintOf } from '../../config/fingerprint.js';
import type { DatasetWrite } from '../db/transaction.js';
import { type Catalog, findSource } from './catalog.js';

/** The catalog in which each source that the config no longer names has the name of a new one with its fingerprint. */
export function withRenames(catalog: Catalog, dataset: DatasetConfig): Catalog {
  const names = new Map<string, string>();
  const unlisted = catalog.sources.filter(({ name }) => !dataset.sources.some((source) => source.name === name));
  if (unlisted.length === 0) return catalog;
  for (const source of dataset.sources.filter(({ name }) => !findSource(catalog, name))) {
    const wanted = fingerprintOf(dataset, source);
    const same = unlisted.find(
      ({ name, fingerprint }) => !names.has(name) && changedParts(fingerprint, wanted).length === 0,
    );
    if (same) names.set(same.name, source.name);
  }
  const renamed = (name: string) => names.get(name) ?? name;
  const identities = Object.entries(catalog.identity.sources).map(([name, each]) => [renamed(name), each] as const);
  return {
    ...catalog,
    identity: { ...catalog.identity, sources: Object.fromEntries(identities) },
    sources: catalog.sources.map((source) => ({ ...source, name: renamed(source.name) })),
  };
}

/** Stores the new names. Gives the write with its catalog up to date. */
export async function renameSources(write: DatasetWrite, dataset: DatasetConfig): Promise<DatasetWrite> {
  const { tx } = write;
  const catalog = withRenames(write.catalog, dataset);
  const renamed = catalog.sources.filter(({ name }) => !findSource(write.catalog, name));
  if (renamed.length === 0) return write;
  for (const { id, name } of renamed) {
    await tx
      .updateTable('backfill_store.sources')
      .set({ name })
      .where('dataset', '=', catalog.id)
      .where('id', '=', id)
      .execute();
  }
  await tx
    .updateTable('backfill_store.datasets')
    .set({ identity: JSON.stringify(catalog.identity) })
    .where('id', '=', catalog.id)
    .execute();
  return { ...write, catalog };
}
