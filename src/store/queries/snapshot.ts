import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import { CannotRunError } from '../../core/errors.js';
import { createPool, LOCAL_SETTINGS, reasonOf } from '../db/backend.js';
import type { Database } from '../db/database.js';
import { FIRST_FETCH, nextFetch } from '../db/fetch-size.js';
import type { QueryRunner } from './stored-dataset.js';

const FULL_BATCH = { rows: 1000, characters: 200_000 };
const NO_IDLE_TIMEOUT = 'set local idle_in_transaction_session_timeout = 0';
const STAY_IN_SESSION = `commit and chain; ${LOCAL_SETTINGS}; ${NO_IDLE_TIMEOUT}`;

/** The answer to one query, kept by the database and read from it in batches. */
export interface Snapshot<Row> {
  /** Every call starts again from the first row. */
  batches(): AsyncGenerator<Row[]>;
  close(): Promise<void>;
}

export const cannotRead = (database: Database, cause: unknown): Error =>
  new CannotRunError(`Cannot read from the database at ${database.label}: ${reasonOf(cause)}`, { cause });

function sizeOf(rows: readonly object[]): number {
  let size = 0;
  for (const row of rows as Record<string, { length?: number } | null>[])
    for (const column in row) size += row[column]?.length ?? 8;
  return size;
}

/**
 * `prepare` and the query that it gives see one state of the database. The cursor outlives their transaction, so it
 * holds no lock, and between two fetches the embedded database's only connection is free.
 *
 * On a server it has a connection of its own, so a reader that stops halfway holds up neither other queries nor closing
 * the database. An empty transaction stays open there, because a pooler gives the session away when none is.
 *
 * To outlive its transaction, a cursor copies all rows before it gives the first. A server spares that for a reader who
 * never pauses (`isReadAtOnce`), and keeps the transaction until the snapshot is closed.
 */
export async function takeSnapshot<Row extends object, Found>(
  database: Database,
  signal: AbortSignal | undefined,
  prepare: (run: QueryRunner) => Promise<readonly [Found, RawBuilder<Row> | null]>,
  { isReadAtOnce = false } = {},
): Promise<readonly [Found, Snapshot<Row>]> {
  const isServer = database.kind === 'server';
  // The pool hides its password from being copied.
  const pool = isServer
    ? createPool({ ...database.pool.options, password: database.pool.options.password, max: 1, idleTimeoutMillis: 0 })
    : database.pool;
  const cursor = `snapshot_${randomUUID().replaceAll('-', '')}`;
  const fail = (error: unknown): never => {
    throw cannotRead(database, error);
  };

  async function declare() {
    const client = await pool.connect().catch(fail);
    const run: QueryRunner = async (query) => {
      const { sql: text, parameters } = query.compile(database.db);
      return (await client.query(text, [...parameters]).catch(fail)).rows;
    };
    try {
      await run(sql.raw(`begin isolation level repeatable read read only; ${LOCAL_SETTINGS}`));
      await run(sql`set local cursor_tuple_fraction = 1; set local work_mem = '32MB'`);
      const [found, query] = await prepare(run);
      await run(sql`declare ${sql.id(cursor)} scroll cursor with hold for ${query ?? sql`select where false`}`);
      await run(sql.raw(isServer ? (isReadAtOnce ? NO_IDLE_TIMEOUT : STAY_IN_SESSION) : 'commit'));
      return found;
    } catch (error) {
      await client.query('rollback').catch(() => {});
      throw error;
    } finally {
      client.release();
    }
  }

  async function* batches(): AsyncGenerator<Row[]> {
    const fetch = (count: number) => {
      const fetching = pool.query<Row>(`fetch ${count} from ${cursor}`).catch(fail);
      // The next batch is fetched ahead. Its failure is thrown only if the reader asks for it.
      fetching.catch(() => {});
      return fetching;
    };
    await pool.query(`move absolute 0 in ${cursor}`).catch(fail);
    for (let next = fetch(FIRST_FETCH); ; ) {
      signal?.throwIfAborted();
      const { rows } = await next;
      if (rows.length === 0) return;
      next = fetch(nextFetch({ rows: rows.length, characters: sizeOf(rows) }, FULL_BATCH));
      // The pool sends the fetch only once this code pauses. Without that, the database and the reader take turns.
      await nextTurn();
      yield rows;
    }
  }

  // If this fails, the connection has ended, and the cursor with it.
  async function close(): Promise<void> {
    await pool.query(`close ${cursor}${isServer ? '; commit' : ''}`).catch(() => {});
    if (isServer) await pool.end();
  }

  try {
    return [await declare(), { batches, close }];
  } catch (error) {
    if (isServer) await pool.end();
    throw error;
  }
}
