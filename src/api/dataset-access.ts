import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { DatasetConfig } from '../config/dataset.js';
import type { Environment } from '../config/environment.js';
import { findConfigFile, loadConfig, loadConfigFile } from '../config/load.js';
import { loadModules } from '../config/load-modules.js';
import { systemClock } from '../core/clock.js';
import type { CommandTarget } from '../core/command-line.js';
import type { Emit } from '../core/events.js';
import { upgradeRows } from '../store/catalog/upgrade.js';
import type { Database, DatabaseOptions } from '../store/db/database.js';
import { openDatabase } from '../store/db/database.js';
import { isUnused } from '../store/db/embedded/directory.js';
import { createStore } from '../store/open-store.js';
import type { DatasetContext } from '../sync/context.js';
import { emptyStore } from './empty-store.js';

/** A loaded config and the place of its database, which is opened when it is first needed. */
export interface DatasetAccess extends Omit<DatasetContext, 'store'> {
  /** A Postgres URL, or an absolute directory. */
  readonly location: string;
  readonly isServer: boolean;
  /** True for an embedded database that has not been created. */
  isNew(): boolean;
  /** Opens the database, and creates an embedded one. */
  database(options?: DatabaseOptions): Promise<Database>;
  /** For SQL that only reads. It creates no database: an empty, temporary one stands in for a new one. */
  readingDatabase(): Promise<Database>;
  context(): Promise<DatasetContext>;
  /** For work that only reads. It creates no database: a new one is seen as empty. */
  readingContext(): Promise<DatasetContext>;
  /** The same access, with the sources' modules run and their functions in `dataset`. */
  withModules(): Promise<DatasetAccess>;
  /** Lets go of the database. The next use opens it again. */
  close(): Promise<void>;
}

export interface AccessOptions {
  readonly database?: string | undefined;
  readonly env: Environment;
  readonly target?: CommandTarget | undefined;
  readonly emit: Emit;
  readonly signal: AbortSignal;
}

async function openTemporary(): Promise<Database> {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-empty-'));
  const remove = () => rmSync(directory, { recursive: true, force: true });
  try {
    const database = await openDatabase(directory);
    return { ...database, close: () => database.close().finally(remove) };
  } catch (error) {
    remove();
    throw error;
  }
}

/** True for a mistyped server address too, so that it is refused and does not become a directory's name. */
const looksLikeServer = (location: string) => /:\/\/|^postgres(ql)?:|\b(host|dbname|password)=/i.test(location);

/** `config` is a file, a config as an object, or undefined for the usual file in the current directory. */
export function accessDataset(config: string | object | undefined, options: AccessOptions): DatasetAccess {
  const { env, emit, signal } = options;
  const clock = systemClock(env.BACKFILL_NOW);
  const file = typeof config === 'object' ? null : (config ?? findConfigFile('.'));
  const dataset = file === null ? loadConfig(config, env, clock.now()) : loadConfigFile(file, env, clock.now());
  const named =
    options.database?.trim() || env.BACKFILL_DATABASE_URL?.trim() || join(dirname(file ?? '.'), '.backfill');
  const isServer = looksLikeServer(named);
  const location = isServer ? named : resolve(named);
  let opening: Promise<Database> | undefined;
  let temporary: Promise<Database> | undefined;

  const isNew = () => !opening && !isServer && isUnused(location);
  async function open(openOptions?: DatabaseOptions): Promise<Database> {
    const opened = await openDatabase(location, openOptions);
    try {
      await upgradeRows(opened, dataset, clock, emit);
      return opened;
    } catch (error) {
      await opened.close();
      throw error;
    }
  }
  const database = (openOptions?: DatabaseOptions) => {
    opening ??= open(openOptions).catch((error: unknown) => {
      opening = undefined;
      throw error;
    });
    return opening;
  };
  const accessTo = (dataset: DatasetConfig) => {
    const shared = { dataset, clock, env, emit, signal, target: options.target };
    const context = async (): Promise<DatasetContext> => {
      return { ...shared, store: createStore(await database(), dataset, clock) };
    };
    return { ...shared, context, readingContext: async () => (isNew() ? { ...shared, store: emptyStore } : context()) };
  };
  let loading: Promise<DatasetConfig> | undefined;
  const access: DatasetAccess = {
    ...accessTo(dataset),
    async withModules() {
      loading ??= loadModules(dataset);
      return { ...access, ...accessTo(await loading) };
    },
    location,
    isServer,
    isNew,
    database,
    readingDatabase() {
      if (!isNew()) return database();
      temporary ??= openTemporary();
      return temporary;
    },
    async close() {
      const opened = [opening, temporary].map((each) => each?.catch(() => undefined));
      opening = undefined;
      temporary = undefined;
      await Promise.all(opened.map(async (each) => (await each)?.close()));
    },
  };
  return access;
}
