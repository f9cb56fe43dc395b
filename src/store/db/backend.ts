import pg from 'pg';
import { CannotRunError, messageOf } from '../../core/errors.js';

/** What the two kinds of database do differently. */
export interface Backend {
  readonly kind: 'embedded' | 'server';
  readonly label: string;
  readonly pool: pg.Pool;
  /** Runs a binary COPY inside the client's open transaction. `target` is a table with its columns. */
  copy(client: pg.PoolClient, target: string, chunks: Iterable<Buffer>): Promise<void>;
  /** The error for a connection that broke, or could not be made. */
  unreachable(cause: unknown): Error;
  close(): Promise<void>;
}

/** Trying again on a new connection may help. */
export class ConnectionLost extends CannotRunError {}

const { DATE, TIMESTAMP, JSON: JSON_TYPE, JSONB } = pg.types.builtins;
/** The driver would read these in the machine's zone, or through doubles. */
const READ_AS_TEXT = new Set<number>([DATE, TIMESTAMP, JSON_TYPE, JSONB]);

const SETTINGS = [
  `timezone = 'UTC'`,
  `datestyle = 'ISO, YMD'`,
  'extra_float_digits = 1',
  'jit = off',
  'standard_conforming_strings = on',
];
/** For the embedded database, whose one session is ours alone. */
export const SESSION_SETTINGS = SETTINGS.map((each) => `set ${each}`).join('; ');
/** For the start of each transaction. Behind a pooler, the next one may run in a session that others use too. */
export const LOCAL_SETTINGS = SETTINGS.map((each) => `set local ${each}`).join('; ');

/** Clients whose socket has failed or closed. The driver says so before it rejects their queries. */
const disconnected = new WeakSet<pg.ClientBase>();

export function createPool(config: pg.PoolConfig): pg.Pool {
  const types = new pg.TypeOverrides();
  for (const type of READ_AS_TEXT) types.setTypeParser(type, String);
  const pool = new pg.Pool({ ...config, types });
  // The query under way, or the next one, reports a broken connection. Unheard, these events end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => disconnected.add(client)));
  return pool;
}

/** A server sends its last error before it closes the socket. It may translate the severity, but not the code. */
export const hasEnded = (client: pg.ClientBase, error: unknown): boolean =>
  disconnected.has(client) ||
  (error instanceof pg.DatabaseError && (error.severity === 'FATAL' || /^(57P|25P0[34])/.test(error.code ?? '')));

/** A failed connection to a name with several addresses has no message of its own. */
export const reasonOf = (error: unknown): string =>
  messageOf(error instanceof AggregateError ? error.errors[0] : error);
