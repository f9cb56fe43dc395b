// The datasets of a database, for reading them where there is no config.
import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { KIND_TRAITS } from '../config/kinds.js';
import { loadConfig, noConfig } from '../config/load.js';
import type { ProjectMember } from '../config/project.js';
import { asReadOnly } from '../config/unset-variables.js';
import { readCatalog } from '../store/catalog/catalog.js';
import { inferDescription, storedDescription, storedNames } from '../store/catalog/describe.js';
import { asStored } from '../store/catalog/identity.js';
import type { Db } from '../store/db/database.js';

/** The least config that there can be. It supplies the default of every key that is not stored. */
const LEAST = {
  dataset: 'least',
  key: 'id',
  fields: { id: 'text' },
  sources: [{ name: 'least', url_template: 'https://least.invalid/' }],
};

export async function storedMembers(db: Db, now: number): Promise<ProjectMember[]> {
  const defaults = loadConfig(LEAST, {}, now);
  const members: ProjectMember[] = [];
  for (const name of await storedNames(db)) {
    const catalog = await readCatalog(db, name);
    if (!catalog) continue;
    const description = (await storedDescription(db, catalog)) ?? (await inferDescription(db, catalog));
    const sources = description.sources.map((source) => ({
      ...(defaults.sources[0] as SourceConfig),
      url_template: '',
      ...KIND_TRAITS[source.kind],
      ...source,
    }));
    const dataset: DatasetConfig = { ...defaults, ...description, name, sources };
    members.push({ dataset: asReadOnly(asStored(dataset, catalog.identity)), refusal: noConfig(), parents: [] });
  }
  return members;
}
