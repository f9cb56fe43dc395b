import type { Path } from '../config/schema.js';
import { readPath } from './path.js';
import type { Fields, Value } from './value.js';

/** A record, or a whole answer, in whatever format it came. */
export interface Entry {
  /** Undefined where the path leads nowhere. */
  at(path: string): Value | undefined;
  /** Its fields where no `map` names them. */
  fields(): Fields;
  /** What must be stored to make this entry again. */
  raw(): Value;
  /** That as JSON which `jsonb` accepts, where the source's own text will do. */
  readonly rawText?: string | undefined;
}

export const readEntry = (entry: Entry, path: Path): Value | undefined =>
  typeof path === 'string' ? entry.at(path) : readPath(path, (text) => entry.at(text));
