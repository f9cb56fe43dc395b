import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../config/environment.js';
import { documentOf, findConfigFile, readConfigFile } from '../config/load.js';
import { isProjectConfig, loadMembers, type ProjectMember } from '../config/project.js';
import { type Clock, systemClock } from '../core/clock.js';
import type { CommandTarget } from '../core/command-line.js';
import type { Emit } from '../core/events.js';
import { upgradeRows } from '../store/catalog/upgrade.js';
import type { Database } from '../store/db/database.js';
import { accessDatabase, type DatabaseAccess, openTemporary } from './database-access.js';
import { storedMembers } from './stored-members.js';

export interface AccessOptions {
  readonly database?: string | undefined;
  readonly env: Environment;
  readonly target?: CommandTarget | undefined;
  readonly emit: Emit;
  readonly signal: AbortSignal;
}

/** The datasets of a config, or with no config those of the database. */
export interface ProjectAccess extends Omit<AccessOptions, 'database'> {
  /** In order of dependency. */
  readonly members: readonly ProjectMember[];
  readonly origin: 'dataset' | 'project' | 'database' | 'dump';
  /** False for the config of one dataset, and for a database that holds one. */
  readonly isProject: boolean;
  readonly storage: DatabaseAccess;
  readonly clock: Clock;
}

const isFile = (path: string) => {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
};

/** A dump is read through a temporary database. */
function accessDump(file: string, signal: AbortSignal): DatabaseAccess {
  const restore = async (database: Database) =>
    (await import('../operations/dump/restore.js')).restoreDataset(async () => database, null, file, signal);
  return accessDatabase(file, restore, openTemporary);
}

/** `config` is a file, a config as an object, or undefined for the usual file in the current directory. */
export async function accessProject(config: string | object | undefined, options: AccessOptions) {
  const { database, ...shared } = options;
  const { env, emit, signal } = shared;
  const clock = systemClock(env.BACKFILL_NOW);
  const given = config ?? findConfigFile('.');
  const document = typeof given === 'string' ? readConfigFile(given) : given && documentOf(given);
  const named = database?.trim() || env.BACKFILL_DATABASE_URL?.trim() || join(document?.folder ?? '.', '.backfill');
  const access = (
    origin: ProjectAccess['origin'],
    members: readonly ProjectMember[],
    storage: DatabaseAccess,
  ): ProjectAccess => ({
    ...shared,
    clock,
    origin,
    members,
    storage,
    isProject: origin === 'project' || members.length > 1,
  });

  if (document) {
    const members = loadMembers(document, env, clock.now());
    const storage = accessDatabase(named, async (opened) => {
      for (const { dataset } of members) await upgradeRows(opened, dataset, clock, emit);
    });
    return access(isProjectConfig(document.written) ? 'project' : 'dataset', members, storage);
  }
  const isDump = isFile(named);
  const storage = isDump ? accessDump(named, signal) : accessDatabase(named, async () => {});
  try {
    const members = storage.isNew() ? [] : await storedMembers((await storage.database()).db, clock.now());
    return access(isDump ? 'dump' : 'database', members, storage);
  } catch (error) {
    await storage.close();
    throw error;
  }
}
