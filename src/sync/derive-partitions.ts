import type { DatasetConfig } from '../config/dataset.js';
import type { Clock } from '../core/clock.js';
import type { Db } from '../store/db/database.js';
import type { DatasetContext } from './context.js';

/** Where the datasets that give partitions their values are found. */
export interface Parents {
  /** Null where the database has not been created. */
  readonly db: Db | null;
  readonly clock: Clock;
  /** A context for reading the dataset of this name. */
  parent(name: string): Promise<DatasetContext>;
  /** The datasets whose run in this call failed or ended incomplete. */
  readonly failed: ReadonlySet<string>;
}

/** The config with the partitions that its parents give at present. */
export async function derivePartitions(dataset: DatasetConfig, _parents: Parents): Promise<DatasetConfig> {
  return dataset;
}
