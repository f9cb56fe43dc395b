import type { Path } from '../config/schema.js';
import { readPath } from './path.js';
import type { Fields, Value } from './value.js';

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
  /** The source served it, and counts it, but a filter in `records` leaves it out. */
  readonly isFilteredOut?: true;
}

export const readEntry = (entry: Entry, path: Path): Value | undefined =>
  typeof path === 'string' ? entry.at(path) : readPath(path, (text) => entry.at(text));
