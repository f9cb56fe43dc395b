import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Database, type DatabaseOptions, openDatabase } from '../store/db/database.js';
import { isUnused } from '../store/db/embedded/directory.js';

/** The place of a database, which is opened when it is first needed. The datasets of a project share one. */
export interface DatabaseAccess {
  /** A Postgres URL, or an absolute path. */
  readonly location: string;
  readonly isServer: boolean;
  /** True for an embedded database that has not been created. */
  isNew(): boolean;
  /** Opens the database, and creates an embedded one. */
  database(options?: DatabaseOptions): Promise<Database>;
  /** For SQL that only reads. It creates no database: an empty, temporary one stands in for a new one. */
  readingDatabase(): Promise<Database>;
  /** Lets go of the database. The next use opens it again. */
  close(): Promise<void>;
}

export async function openTemporary(): Promise<Database> {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-temporary-'));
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

/** `setUp` runs on the database each time that it is opened. */
export function accessDatabase(
  named: string,
  setUp: (database: Database) => Promise<unknown>,
  open: typeof openDatabase = openDatabase,
): DatabaseAccess {
  const isServer = looksLikeServer(named);
  const location = isServer ? named : resolve(named);
  let opening: Promise<Database> | undefined;
  let temporary: Promise<Database> | undefined;

  async function openAndSetUp(options?: DatabaseOptions): Promise<Database> {
    const opened = await open(location, options);
    try {
      await setUp(opened);
      return opened;
    } catch (error) {
      await opened.close();
      throw error;
    }
  }
  const isNew = () => !opening && !isServer && isUnused(location);
  const database = (options?: DatabaseOptions) => {
    opening ??= openAndSetUp(options).catch((error: unknown) => {
      opening = undefined;
      throw error;
    });
    return opening;
  };
  return {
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
}
