import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import type { Path } from '../config/schema.js';
import { type Entry, readEntry } from './entry.js';
import { NO_NAMES } from './named-record.js';
import { canonicalText } from './text.js';
import { type Fields, isBlank, setField, type Value } from './value.js';

export type FieldMap = Readonly<Record<string, readonly Path[]>>;

export interface Mapped {
  readonly fields: Fields;
  /** The mapped fields to which no path led. They are null in `fields`. */
  readonly absent: readonly string[];
}

/** Applies a `map`. Each field takes the first of its paths that has a value, and `taken` is called with that path. */
export function createMapper(
  dataset: DatasetConfig,
  map: FieldMap,
): (entry: Entry, taken?: (path: Path) => void) => Mapped {
  const nulls = dataset.null_values.map(canonicalText);
  const targets = Object.entries(map).map(([name, paths]) => {
    const isTyped = dataset.fields.some((field) => field.name === name && field.type);
    const isNull = (value: Value) => isTyped && typeof value === 'string' && nulls.includes(canonicalText(value));
    return { name, paths, isNull };
  });
  return (entry, taken) => {
    const fields: Fields = {};
    let absent = NO_NAMES;
    for (const { name, paths, isNull } of targets) {
      let chosen: Value | undefined;
      let from: Path | undefined;
      for (const path of paths) {
        const value = readEntry(entry, path);
        if (value === undefined) continue;
        const wins = paths.length === 1 || !(isBlank(value) || isNull(value));
        if (wins || chosen === undefined) [chosen, from] = [value, path];
        if (wins) break;
      }
      if (from === undefined) absent = [...absent, name];
      else taken?.(from);
      setField(fields, name, chosen ?? null);
    }
    return { fields, absent };
  };
}

const namedFields = ({ fields, deleted }: DatasetConfig) => [
  ...fields.map(({ name }) => name),
  ...(deleted ? [deleted.field] : []),
];

const mayBePath = (name: string) => /[.:]/.test(name);

/** Whether `createRecordReader` gives each entry's fields as they are. */
export const keepsOwnFields = (dataset: DatasetConfig, source: SourceConfig): boolean =>
  !source.map && !namedFields(dataset).some(mayBePath);

/** An entry's fields under the dataset's names. */
export function createRecordReader(dataset: DatasetConfig, source: SourceConfig): (entry: Entry) => Mapped {
  const applyMap = createMapper(dataset, source.map ?? {});
  if (source.map && !source.keep_unmapped) return applyMap;

  const named = namedFields(dataset);
  const dotted = named.filter(mayBePath);
  // A field called `cve.id` or `media:title` that no record has by that name is taken for a path.
  const ownFields = (entry: Entry): Fields => {
    let fields = entry.fields();
    for (const name of dotted) {
      const value = Object.hasOwn(fields, name) ? undefined : entry.at(name);
      if (value !== undefined) fields = { ...fields, [name]: value };
    }
    return fields;
  };
  if (!source.map) return (entry) => ({ fields: ownFields(entry), absent: NO_NAMES });

  return (entry) => {
    const renamed = new Set<Path>();
    const { fields, absent } = applyMap(entry, (path) => renamed.add(path));
    for (const [name, value] of Object.entries(ownFields(entry))) {
      const isFree = !Object.hasOwn(fields, name) || absent.includes(name);
      if (isFree && (!renamed.has(name) || named.includes(name))) setField(fields, name, value);
    }
    return { fields, absent: absent.filter((name) => fields[name] === null) };
  };
}
