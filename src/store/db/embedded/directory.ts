import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** All that is written has a name that starts like this, so the directory may hold other files. */
export const dataIn = (directory: string): string => join(directory, 'backfill-db');

export const holdsPostgresFiles = (directory: string): boolean => existsSync(join(directory, 'PG_VERSION'));

/** Opening it would create a database. False also for a place that opening refuses. */
export const isUnused = (directory: string): boolean =>
  !existsSync(directory) ||
  (statSync(directory).isDirectory() && !existsSync(dataIn(directory)) && !holdsPostgresFiles(directory));
