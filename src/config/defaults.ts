// Gives a dataset of a project the project's `defaults`.
import type { ConfigDocument } from './load.js';
import type { KeyPath } from './problem.js';
import { isDatasetKey } from './project-schema.js';

type Keys = Record<string, unknown>;

/** The keys whose own keys are filled in one by one. Any other, such as `auth`, is taken whole or not at all. */
const MERGED = ['http', 'headers', 'window', 'pagination', 'csv', 'options', 'fields'];

export const isKeys = (value: unknown): value is Keys =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function fill(own: Keys, defaults: Keys, isHeaders = false): Keys {
  const spell = (key: string) => (isHeaders ? key.toLowerCase() : key);
  const taken = new Set(Object.keys(own).map(spell));
  const filled = Object.entries(own).map(([key, value]) => {
    const common = defaults[key];
    const isMerged = MERGED.includes(key) && isKeys(value) && isKeys(common);
    return [key, isMerged ? fill(value, common, key === 'headers') : value];
  });
  return Object.fromEntries([...filled, ...Object.entries(defaults).filter(([key]) => !taken.has(spell(key)))]);
}

const valueAt = (value: unknown, place: KeyPath): unknown =>
  place.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | undefined)?.[key], value);

/** A problem with a value that came from `defaults` is placed there, in the project's file. */
export function withDefaults(member: ConfigDocument, defaults: Keys, project: ConfigDocument): ConfigDocument {
  if (!isKeys(member.written)) return member;
  const part = (isOfDataset: boolean) =>
    Object.fromEntries(Object.entries(defaults).filter(([key]) => isDatasetKey(key) === isOfDataset));
  const written = fill(member.written, part(true));
  if (Array.isArray(written.sources))
    written.sources = written.sources.map((source) => (isKeys(source) ? fill(source, part(false)) : source));
  return {
    written,
    folder: member.folder,
    describe(place) {
      const key = place[0] === 'sources' ? place.slice(2) : place;
      const isDefault = valueAt(member.written, place) === undefined && valueAt(defaults, key) !== undefined;
      return isDefault ? project.describe(['defaults', ...key]) : member.describe(place);
    },
  };
}
