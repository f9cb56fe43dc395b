import type { PostgresPool, PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { CannotRunError, messageOf } from '../model/errors.js';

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

/** As the only parameter of a query, makes it a binary COPY into the target that its text names. */
export class CopyData {
  constructor(readonly chunks: Iterable<Buffer>) {}
}

const { DATE, TIMESTAMP, JSON: JSON_TYPE, JSONB } = pg.types.builtins;
/** The driver would read these in the machine's zone, or through doubles. */
const READ_AS_TEXT = new Set<number>([DATE, TIMESTAMP, JSON_TYPE, JSONB]);
const SESSION = `set timezone = 'UTC'; set datestyle = 'ISO, YMD'; set jit = off; set standard_conforming_strings = on`;

export function createPool(config: pg.PoolConfig): pg.Pool {
  const types = new pg.TypeOverrides();
  for (const type of READ_AS_TEXT) types.setTypeParser(type, String);
  const pool = new pg.Pool({ ...config, types, onConnect: (client) => client.query(SESSION) });
  // The query under way, or the next one, reports a broken connection. Unheard, these events end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  return pool;
}

export const endsConnection = (error: unknown): boolean =>
  !(error instanceof pg.DatabaseError) || /^(08|57P|25P03)/.test(error.code ?? '');

/** Lets one Kysely dialect serve both databases, COPY included. */
export function kyselyPool(backend: Backend): PostgresPool {
  return {
    async connect() {
      const client = await backend.pool.connect().catch((error: unknown) => {
        throw backend.unreachable(error);
      });
      let broken: Error | undefined;
      const query = async (text: string, parameters: readonly unknown[]) => {
        if (broken) throw broken;
        try {
          if (!(parameters[0] instanceof CopyData)) return await client.query(text, [...parameters]);
          await backend.copy(client, text, parameters[0].chunks);
          return { command: 'COPY', rowCount: 0, rows: [] };
        } catch (error) {
          if (!endsConnection(error)) throw error;
          broken = backend.unreachable(error);
          throw broken;
        }
      };
      // Its other form takes a cursor, which this dialect is not given.
      return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release(broken) };
    },
    end: () => backend.close(),
  };
}

/** A failed connection to a name with several addresses has no message of its own. */
export const reasonOf = (error: unknown): string =>
  messageOf(error instanceof AggregateError ? error.errors[0] : error);
