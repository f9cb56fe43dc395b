import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { CannotRunError, UsageError } from '../model/errors.js';
import { type Backend, ConnectionLost, createPool, reasonOf } from './backend.js';

/** From the parts that the driver will use, so that no spelling of a password can get into it. */
function labelOf(url: string): string {
  try {
    const { host, port, database = '' } = new pg.Client({ connectionString: url });
    // An unescaped / or # ends the host early, and leaves a part of the password where the port or name goes.
    if (!database.includes('@') && !url.includes('#')) return `postgres://${host}:${port}/${database}`;
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof URIError)) {
      throw new UsageError(`The database URL cannot be used: ${reasonOf(error)}`);
    }
  }
  throw new UsageError(
    'The database URL cannot be read. Write it like postgres://user:password@host:5432/name, with any / ? # or % in the password percent-encoded.',
  );
}

/** A wrong password or name stays wrong; a server that is full or restarting does not. */
const isRefusal = (error: unknown): boolean =>
  error instanceof pg.DatabaseError && /^(28|3D|42)/.test(error.code ?? '');

export function openServer(url: string): Backend {
  const label = labelOf(url);
  const pool = createPool({
    connectionString: url,
    fallback_application_name: 'backfill',
    max: 6,
    connectionTimeoutMillis: 20_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
    allowExitOnIdle: true,
  });
  return {
    kind: 'server',
    label,
    pool,
    copy: (client, target, chunks) => pipeline(chunks, client.query(copyFrom(`copy ${target} from stdin binary`))),
    unreachable: (cause) =>
      new (isRefusal(cause) ? CannotRunError : ConnectionLost)(
        `Cannot reach the database at ${label}: ${reasonOf(cause)}. Check that it is running, and the URL in --database or BACKFILL_DATABASE_URL.`,
      ),
    close: () => pool.end(),
  };
}
