// A command that sends nothing needs none of the variables that only requests use.
import { UsageError } from '../core/errors.js';
import type { DatasetConfig } from './dataset.js';
import { type Environment, unsetIn } from './environment.js';
import { type ConfigDocument, loadDocument } from './load.js';
import type { KeyPath } from './problem.js';

export interface LoadedDataset {
  readonly dataset: DatasetConfig;
  /** Why its sources cannot be asked. Undefined if they can. */
  readonly refusal?: UsageError | undefined;
}

/** The keys of a source that say how to ask it, and not which time and partitions it owes. */
const REQUEST_KEYS = ['url_template', 'body', 'form', 'http', 'count', 'detail', 'pagination', 'options', 'redact'];

function textsIn(value: unknown, place: KeyPath = []): { place: KeyPath; text: string }[] {
  if (typeof value === 'string') return [{ place, text: value }];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => textsIn(item, [...place, key]));
}

/** A harmless value for each unset variable that only requests use. */
function standInsFor(written: unknown, env: Environment): Record<string, string> {
  const standIns = new Map<string, string>();
  const needed = new Set<string>();
  for (const { place, text } of textsIn(written)) {
    const isRequest = place[0] === 'sources' && REQUEST_KEYS.includes(String(place[2]));
    const isUrl = /url_template$|^warm_up$|^token_url$/.test(String(place.at(-1)));
    for (const { name, index } of unsetIn(text, env)) {
      // A template that is one variable hides whether the source is an archive.
      if (!isRequest || (place[2] === 'url_template' && text === `\${${name}}`)) needed.add(name);
      else if (isUrl && index === 0) standIns.set(name, `https://${name.toLowerCase()}.invalid`);
      else if (!standIns.has(name)) standIns.set(name, `unset-${name}`);
    }
  }
  return Object.fromEntries([...standIns].filter(([name]) => !needed.has(name)));
}

export const asReadOnly = (dataset: DatasetConfig): DatasetConfig => ({
  ...dataset,
  isReadOnly: true,
  sources: dataset.sources.map((source) => ({ ...source, isReadOnly: true })),
});

/** Loads a config. If all that it lacks is variables for requests, it is loaded for reading. */
export function loadForReading(document: ConfigDocument, env: Environment, now: number): LoadedDataset {
  try {
    return { dataset: loadDocument(document, env, now) };
  } catch (refusal) {
    const standIns = standInsFor(document.written, env);
    if (!(refusal instanceof UsageError) || Object.keys(standIns).length === 0) throw refusal;
    try {
      return { dataset: asReadOnly(loadDocument(document, { ...env, ...standIns }, now)), refusal };
    } catch {
      throw refusal;
    }
  }
}
