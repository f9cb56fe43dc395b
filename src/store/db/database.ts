import { Kysely, PostgresDialect } from 'kysely';
import type { Pool } from 'pg';
import { CannotRunError, messageOf, UsageError } from '../../core/errors.js';
import { type Backend, kyselyPool } from './backend.js';
import { migrate } from './migrate.js';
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

export interface OpenOptions {
  /** How long to wait for another process to let go of an embedded database, in milliseconds. */
  readonly lockWait?: number;
}

export const isServerUrl = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);

async function openBackend(location: string, { lockWait = 5000 }: OpenOptions): Promise<Backend> {
  if (isServerUrl(location)) return (await import('./server.js')).openServer(location);
  // A mistyped URL must not become a directory with a password in its name.
  if (location.trim() === '' || /:\/\/|^postgres(ql)?:|\b(host|dbname|password)=/i.test(location)) {
    throw new UsageError('The database must be a directory, or a URL such as postgres://user@host:5432/name.');
  }
  return (await import('./embedded/open.js')).openEmbedded(location, lockWait);
}

/** Opens a Postgres URL, or the embedded database in a directory, and brings its schema up to date. */
export async function openDatabase(location: string, options: OpenOptions = {}): Promise<Database> {
  const backend = await openBackend(location, options);
  const { kind, pool, label } = backend;
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: kyselyPool(backend) }) });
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
