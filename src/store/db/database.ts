import { Kysely } from 'kysely';
import type { Pool } from 'pg';
import { CannotRunError, messageOf, UsageError } from '../../core/errors.js';
import type { Backend } from './backend.js';
import { BackendDialect } from './dialect.js';
import { openEmbedded } from './embedded/open.js';
import { migrate } from './migrate.js';
import { openServer } from './server.js';
import type { Tables } from './tables.js';

export type Db = Kysely<Tables>;

export interface Database {
  readonly kind: 'embedded' | 'server';
  /** The embedded database has one connection: inside a transaction, a query on this handle waits for ever. */
  readonly db: Db;
  /** The connections behind `db`, for what Kysely cannot say. */
  readonly pool: Pool;
  /** Where it is, with no password. */
  readonly label: string;
  close(): Promise<void>;
}

export interface DatabaseOptions {
  /** How long to wait for another process to let go of an embedded database, in milliseconds. */
  readonly lockWait?: number;
}

export const isServerUrl = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

async function openBackend(location: string, { lockWait = 5000 }: DatabaseOptions): Promise<Backend> {
  if (isServerUrl(location)) return openServer(location);
  // A mistyped URL must not become a directory with a password in its name.
  if (location.trim() === '' || /:\/\/|^postgres(ql)?:|\b(host|dbname|password)=/i.test(location)) {
    throw new UsageError('The database must be a directory, or a URL such as postgres://user@host:5432/name.');
  }
  return openEmbedded(location, lockWait);
}

/** Opens a Postgres URL, or the embedded database in a directory, and brings its schema up to date. */
export async function openDatabase(location: string, options: DatabaseOptions = {}): Promise<Database> {
  const backend = await openBackend(location, options);
  const { kind, pool, label } = backend;
  const db = new Kysely<Tables>({ dialect: new BackendDialect(backend) });
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= backend.close());
  try {
    await migrate(db, label);
  } catch (error) {
    await close();
    if (error instanceof CannotRunError) throw error;
    throw new CannotRunError(`Cannot set up the database at ${label}: ${messageOf(error)}`, { cause: error });
  }
  return { kind, db, pool, label, close };
}
