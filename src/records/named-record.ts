import type { ListedFields } from './entry.js';

/** A record under the dataset's names, before its values are read. */
export interface NamedRecord {
  readonly listed: ListedFields;
  /** The mapped fields to which no path led. */
  readonly absent: readonly string[];
  /** The fields that the partition has added. */
  readonly added: readonly string[];
  readonly raw: string;
  readonly mapped: string | null;
  readonly deleted: boolean;
}

export const NO_NAMES: readonly string[] = [];
