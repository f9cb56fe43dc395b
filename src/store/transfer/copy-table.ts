// A plain table in a database of the user's, which `export --into` keeps equal to a dataset.
import pg from 'pg';
import { CannotRunError, ExplainedError, messageOf, UsageError } from '../../core/errors.js';
import { SQL_TYPES } from '../catalog/field-columns.js';
import { hasEnded, LOCAL_SETTINGS } from '../db/backend.js';
import { openServer } from '../db/server.js';
import { cleanText } from '../db/sql-values.js';

const { escapeIdentifier: quoted, escapeLiteral } = pg;
const HASH = '_row_hash';
/** Ours, and those that Postgres gives every table. */
export const RESERVED_IN_TABLE = [HASH, 'tableoid', 'xmin', 'xmax', 'cmin', 'cmax', 'ctid'];

export interface CopyTableColumn {
  readonly name: string;
  readonly type: keyof typeof SQL_TYPES | 'integer';
  readonly scale?: number | undefined;
}

export interface CopyTableRow {
  readonly hash: string;
  /** In the order of the columns. */
  readonly values: readonly (string | null)[];
}

export interface CopyTable {
  /** With no password. */
  readonly place: string;
  /** Absent if there is nothing of that name. */
  readonly existing: { readonly comment: string | null } | undefined;
  /**
   * Makes the table or adapts its columns, of which those named in `known` were made earlier.
   * Gives true if a known column had to be emptied, so that every row must be written again.
   */
  shape(columns: readonly CopyTableColumn[], known: readonly string[], comment: string): Promise<boolean>;
  /** Removes the rows above `after`, up to `last` or the end, whose ids are not among `kept`. Gives their number. */
  removeOthers(after: string, last: string | null, kept: readonly string[]): Promise<number>;
  /** By record id. */
  hashes(after: string, last: string): Promise<Map<string, string>>;
  upsert(columns: readonly CopyTableColumn[], rows: readonly CopyTableRow[]): Promise<void>;
}

/** As `format_type` spells it. */
function sqlType({ type, scale }: CopyTableColumn): string {
  if (type === 'integer') return 'bigint';
  return type === 'number' && scale !== undefined ? `numeric(38,${scale})` : SQL_TYPES[type];
}

/** Reads the name as SQL does, and gives it with its schema, in quotes where they are needed. */
async function qualifiedName(client: pg.PoolClient, given: string): Promise<string> {
  const refuse = (reason: string): never => {
    throw new UsageError(`--table: ${reason}. Write it like filings or analytics.filings.`);
  };
  const { rows } = await client
    .query<{ parts: string[]; schema: string | null }>('select parse_ident($1) as parts, current_schema() as schema', [
      given,
    ])
    .catch((error: unknown) =>
      error instanceof pg.DatabaseError && /^22/.test(error.code ?? '')
        ? refuse('that is no name of a table')
        : Promise.reject(error),
    );
  const parts = rows[0]?.parts ?? [];
  const [name = '', schema = rows[0]?.schema] = parts.toReversed();
  if (parts.length > 2 || Buffer.byteLength(name) > 63) refuse('that name is too long');
  if (!schema || /^(backfill(_store|_queue)?|pg_.*)$/.test(schema)) refuse('the table needs a schema of your own');
  return (await client.query(`select format('%I.%I', $1::text, $2::text) as name`, [schema, name])).rows[0].name;
}

async function openCopyTable(client: pg.PoolClient, given: string, label: string): Promise<CopyTable> {
  const table = await qualifiedName(client, given);
  const place = `the table ${table} at ${label}`;
  await client.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`backfill export ${table}`]);
  const found = await client.query<{ comment: string | null }>(
    `select case relkind when 'r' then obj_description(oid, 'pg_class') end as comment from pg_class where oid = to_regclass($1)`,
    [table],
  );
  const [existing] = found.rows;

  async function shape(columns: readonly CopyTableColumn[], known: readonly string[], comment: string) {
    const declared = (column: CopyTableColumn) => `${quoted(column.name)} ${sqlType(column)}`;
    if (!existing)
      await client.query(`create table ${table} (${columns.map(declared)}, ${HASH} uuid, primary key (_record_id))`);
    const { rows } = await client.query<{ name: string; type: string }>(
      `select attname as name, format_type(atttypid, atttypmod) as type from pg_attribute
      where attrelid = $1::regclass and not attisdropped`,
      [table],
    );
    let isEmptied = false;
    for (const column of existing ? columns : []) {
      const [present, isKnown] = [rows.find(({ name }) => name === column.name), known.includes(column.name)];
      if (present && !isKnown)
        throw new UsageError(
          `--into: ${place} has a column ${column.name} of yours, and a field needs that name. Rename yours.`,
        );
      if (present?.type === sqlType(column)) continue;
      const change = present
        ? `alter ${quoted(column.name)} type ${sqlType(column)} using null`
        : `add ${declared(column)}`;
      await client.query(`alter table ${table} ${change}`);
      isEmptied ||= isKnown;
    }
    if (comment !== existing?.comment) await client.query(`comment on table ${table} is ${escapeLiteral(comment)}`);
    return isEmptied;
  }

  return {
    place,
    existing,
    shape,
    async removeOthers(after, last, kept) {
      const { rowCount } = await client.query(
        `delete from ${table} where _record_id > $1 and ($2::bigint is null or _record_id <= $2) and _record_id <> all($3::bigint[])`,
        [after, last, kept],
      );
      return rowCount ?? 0;
    },
    async hashes(after, last) {
      const { rows } = await client.query<{ id: string; hash: string }>(
        `select _record_id as id, encode(uuid_send(${HASH}), 'hex') as hash from ${table} where _record_id > $1 and _record_id <= $2`,
        [after, last],
      );
      return new Map(rows.map(({ id, hash }) => [id, hash]));
    },
    async upsert(columns, rows) {
      if (rows.length === 0) return;
      const names = [HASH, ...columns.map(({ name }) => quoted(name))];
      const casts = ['uuid', ...columns.map(sqlType)].map((type, index) => `(cells ->> ${index})::${type}`);
      const cells = rows.map(({ hash, values }) => [hash, ...values.map((value) => value && cleanText(value))]);
      await client.query(
        `insert into ${table} (${names}) select ${casts} from jsonb_array_elements($1) as u(cells)
        on conflict (_record_id) do update set ${names.map((name) => `${name} = excluded.${name}`)}`,
        [JSON.stringify(cells)],
      );
    },
  };
}

/** Does the work in one transaction, so readers see the old rows or the new ones. Exports into one table take turns. */
export async function withCopyTable<T>(url: string, name: string, work: (table: CopyTable) => Promise<T>): Promise<T> {
  const server = await openServer(url).catch((error: unknown) => {
    if (!(error instanceof CannotRunError)) throw error;
    throw new CannotRunError(error.message.replace('--database or BACKFILL_DATABASE_URL', '--into'));
  });
  let client: pg.PoolClient | undefined;
  try {
    client = await server.pool.connect();
    await client.query(
      `begin isolation level read committed; ${LOCAL_SETTINGS}; set local idle_in_transaction_session_timeout = 0`,
    );
    const result = await work(await openCopyTable(client, name, server.label));
    await client.query('commit');
    return result;
  } catch (error) {
    const isTheServer = error instanceof pg.DatabaseError || !client || hasEnded(client, error);
    if (error instanceof ExplainedError || !isTheServer) throw error;
    const detail = error instanceof pg.DatabaseError && error.detail ? ` (${error.detail.replaceAll('\n', '; ')})` : '';
    throw new CannotRunError(
      `Cannot write the copy at ${server.label}: ${messageOf(error)}${detail}. No part of an export is kept without the rest.`,
    );
  } finally {
    await client?.query('rollback').catch(() => {});
    client?.release();
    await server.close();
  }
}
