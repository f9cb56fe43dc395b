import { sql } from 'kysely';
import type { Db } from '../db/database.js';
import { type ColumnTypes, type TableBatch, UnfitRows } from './dumped-tables.js';

/** PGlite takes no checkpoint until it closes, so a long load would keep all of its write-ahead log. */
const SIZE_BETWEEN_CHECKPOINTS = 128 * 2 ** 20;

/** The tables that a dump's rows go into. */
export interface Destination {
  readonly tx: Db;
  readonly schema: string;
  readonly types: ColumnTypes;
  /** Whether the load has to take checkpoints itself. */
  readonly checkpoints: boolean;
}

/** The batch as a column list and a query, with `first` before its own columns. Its rows are one parameter. */
function insertion(
  known: ColumnTypes,
  { table, columns, rows }: TableBatch,
  first: readonly [column: string, value: string | number],
) {
  if (!Object.hasOwn(known, table)) throw new UnfitRows(`it has an unknown table, ${JSON.stringify(table)}`);
  const types = new Map<string, string>(Object.entries(known[table] ?? {}));
  const values = columns.map((column, index) => {
    const type = types.get(column);
    if (type && column !== first[0] && columns.indexOf(column) === index)
      return sql.raw(`(line ->> ${index})::${type}`);
    throw new UnfitRows(`its table ${table} has an unknown or repeated column, ${JSON.stringify(column)}`);
  });
  return sql`(${sql.join([first[0], ...columns].map((column) => sql.id(column)))})
    select ${sql.join([first[1], ...values])} from jsonb_array_elements(${`[${rows.join()}]`}::jsonb) as lines(line)`;
}

/** The new id, or undefined where the name is taken. Until the commit, the row keeps other writers waiting. */
export async function insertDataset(
  { tx, schema, types }: Destination,
  name: string,
  batch: TableBatch | undefined,
): Promise<number | undefined> {
  if (batch?.table !== 'datasets' || batch.rows.length !== 1) throw new UnfitRows('it does not start with one dataset');
  const { rows } = await sql<{ id: number }>`
    insert into ${sql.id(schema, 'datasets')} ${insertion(types, batch, ['name', name])}
    on conflict (name) do nothing returning id`.execute(tx);
  return rows[0]?.id;
}

export async function insertRows(
  { tx, schema, types, checkpoints }: Destination,
  id: number,
  batches: AsyncIterable<TableBatch>,
): Promise<void> {
  let size = 0;
  let inserting: Promise<unknown> = Promise.resolve();
  try {
    for await (const batch of batches) {
      const table = sql.id(schema, batch.table === 'versions' ? `versions_${id}` : batch.table);
      if (batch.table === 'datasets') throw new UnfitRows('it has a second dataset');
      const statement = sql`insert into ${table} ${insertion(types, batch, ['dataset', id])}`;
      await inserting;
      size += batch.rows.reduce((sum, row) => sum + row.length, 0);
      if (checkpoints && size > SIZE_BETWEEN_CHECKPOINTS) {
        await sql`checkpoint`.execute(tx);
        size = 0;
      }
      // The next batch is read while this one is inserted. A failure is thrown later, where the insert is awaited.
      inserting = statement.execute(tx);
      inserting.catch(() => {});
    }
  } finally {
    await inserting;
  }
}
