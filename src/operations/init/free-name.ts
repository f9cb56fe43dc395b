// Two configs with one dataset name would write into each other's records.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { messageOf } from '../../core/errors.js';
import { decodeUserText } from '../../core/user-text.js';
import { isServerUrl, openDatabase } from '../../store/db/database.js';
import { isUnused } from '../../store/db/embedded/directory.js';
import { datasetNames } from '../../store/queries/dataset-names.js';
import type { Draft } from './draft.js';
import { freeName } from './names.js';

const LARGEST_CONFIG = 1 << 20;

function datasetIn(file: string): string[] {
  try {
    if (statSync(file).size > LARGEST_CONFIG) return [];
    const { dataset } = parse(decodeUserText(readFileSync(file)), { logLevel: 'error', merge: true });
    return typeof dataset === 'string' ? [dataset] : [];
  } catch {
    // It is no config.
    return [];
  }
}

function namesBeside(configFile: string): string[] {
  const folder = dirname(configFile);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => /\.(?:ya?ml|json)$/i.test(name) && resolve(folder, name) !== resolve(configFile))
    .flatMap((name) => datasetIn(join(folder, name)));
}

async function namesStoredIn(location: string): Promise<string[]> {
  if (!isServerUrl(location) && isUnused(location)) return [];
  const database = await openDatabase(location);
  return datasetNames(database.db).finally(database.close);
}

/** The draft under a name that no other config in the folder, and no dataset in the database, has. */
export async function withFreeName(draft: Draft, configFile: string, database: string | undefined): Promise<Draft> {
  const unsure = [...draft.unsure];
  const stored = await namesStoredIn(database || join(dirname(configFile), '.backfill')).catch((error: unknown) => {
    unsure.push({ about: 'dataset', text: `The database may have a dataset of this name. ${messageOf(error)}` });
    return [];
  });
  const taken = new Set([...namesBeside(configFile), ...stored]);
  const dataset = freeName(draft.dataset, (name) => taken.has(name));
  return { ...draft, dataset, unsure, text: draft.text.replace(/^dataset: .*$/m, `dataset: ${dataset}`) };
}
