import type { Path } from '../config/schema.js';
import { readPath } from './path.js';
import type { Fields, Value } from './value.js';

export interface ListedFields {
  /** Records that have the same names may share this list. */
  readonly names: readonly string[];
  readonly values: readonly Value[];
  /** Every text among the values is known to be canonical ASCII. */
  readonly isCanonical: boolean;
}

export const listedOf = (fields: Fields): ListedFields => ({
  names: Object.keys(fields),
  values: Object.values(fields),
  isCanonical: false,
});

/** A record, or a whole answer, in whatever format it came. */
export interface Entry {
  /** The value at a path, or undefined if there is none. */
  at(path: string): Value | undefined;
  /** The fields that the record has when the config has no `map`. */
  fields(): Fields;
  /** What must be stored to make this entry again. */
  raw(): Value;
  /** The source's own JSON text of `raw()`, if `jsonb` accepts it unchanged. */
  readonly rawText?: string | undefined;
  /** `fields()` without making an object of them. Only an entry that has a `rawText` may give it. */
  listed?(): ListedFields;
  /** The source served it, and counts it, but a filter in `records` leaves it out. */
  readonly isFilteredOut?: true;
}

export const readEntry = (entry: Entry, path: Path): Value | undefined =>
  typeof path === 'string' ? entry.at(path) : readPath(path, (text) => entry.at(text));
