import pg from 'pg';
import { UsageError } from '../../core/errors.js';
import { LOCAL_SETTINGS } from '../db/backend.js';
import type { Database } from '../db/database.js';
import { cannotRead } from './snapshot.js';

const BATCH_ROWS = 1000;
const FIRST_WORD = /^(?:\s|--.*|\/\*(?:[^*]|\*(?!\/))*\*\/)*([a-z]*)/i;
const DECLARE = 'declare user_query no scroll cursor for ';
/** Classes of SQLSTATE that speak of the connection, the disk or the server, not of the query. */
const NOT_THE_QUERY = /^(08|53|57P|58|XX)/;
const ONLY_READS = '`backfill sql` takes one statement that only reads: SELECT, WITH, VALUES, TABLE, EXPLAIN or SHOW.';

export interface QueryBatch {
  readonly columns: readonly { readonly name: string; readonly type: number }[];
  /** In Postgres's own text. */
  readonly rows: readonly (readonly (string | null)[])[];
}

/** Postgres lacks Node's abbreviations, such as IST, and takes an offset with + to lie west of Greenwich. */
export function postgresZone(timeZone: string): string {
  if (timeZone.includes('/')) return timeZone;
  const name = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  return name.replace(/^[+-]/, (sign) => (sign === '+' ? 'UTC-' : 'UTC+'));
}

function explain(database: Database, error: unknown, query: string): Error {
  if (!(error instanceof pg.DatabaseError) || NOT_THE_QUERY.test(error.code ?? '')) return cannotRead(database, error);
  const startsWrong = Number(error.position) <= DECLARE.length + (FIRST_WORD.exec(query)?.[0].length ?? 0);
  const writes = /multiple commands|data-modifying|read-only|INTO is not allowed/.test(error.message);
  const advice = writes || (error.code === '42601' && startsWrong) ? ONLY_READS : error.hint;
  return new UsageError(`The query failed: ${error.message}.${advice ? ` ${advice}` : ''}`);
}

/**
 * Runs a user's query, and yields at least one batch.
 * Three things keep it from writing: the extended protocol takes one statement, the grammar
 * of a cursor takes only a query, and the transaction is read-only and rolled back.
 */
export async function* runUserQuery(database: Database, query: string, timezone: string): AsyncGenerator<QueryBatch> {
  const client = await database.pool.connect().catch((error: unknown) => {
    throw cannotRead(database, error);
  });
  const send = async (text: string): Promise<QueryBatch> => {
    const config = { text, rowMode: 'array', queryMode: 'extended', types: { getTypeParser: () => String } } as const;
    const { fields, rows } = await client.query<(string | null)[]>(config);
    return { columns: fields.map(({ name, dataTypeID }) => ({ name, type: dataTypeID })), rows };
  };
  try {
    await client.query(
      `begin read only; ${LOCAL_SETTINGS}; set local search_path = backfill, public; set local cursor_tuple_fraction = 1`,
    );
    await client.query(`select set_config('timezone', $1, true)`, [postgresZone(timezone)]);
    if (/^(explain|show)$/i.test(FIRST_WORD.exec(query)?.[1] ?? '')) return yield await send(query);
    await send(DECLARE + query);
    for (let more = true; more; ) {
      const batch = await send(`fetch ${BATCH_ROWS} from user_query`);
      more = batch.rows.length === BATCH_ROWS;
      yield batch;
    }
  } catch (error) {
    throw explain(database, error, query);
  } finally {
    await client.query('rollback').catch(() => {});
    client.release();
  }
}
