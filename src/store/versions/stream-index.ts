// Where a dataset has many streams, the index on source and time makes each of them read the rows of all the others.
import { type RawBuilder, sql } from 'kysely';
import { type Catalog, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';

/** With fewer, the index would cost a load more than it saves. */
const MANY_STREAMS = 10;

/** The one stream that serves a row, or 0 if there are several. */
const SOLE_STREAM = sql`(case when cardinality(streams) = 1 then streams[1] else 0 end)`;

const hasManyStreams = (catalog: Catalog) => catalog.streams.length >= MANY_STREAMS;

export async function ensureStreamIndex(tx: Db, catalog: Catalog): Promise<void> {
  if (!hasManyStreams(catalog)) return;
  const name = `versions_${catalog.id}_by_stream`;
  // `if not exists` would lock the table first.
  const { rows } = await sql`select where to_regclass(${`backfill_store.${name}`}) is null`.execute(tx);
  if (rows.length === 0) return;
  await sql`
    create index ${sql.id(name)} on ${versionsOf(catalog)} (${SOLE_STREAM}, at) where gone_at is null`.execute(tx);
}

/**
 * Selects from the rows that a stream serves, as `v`, through the index that suits the dataset. `rest` begins with `and`.
 * An `order by` or `limit` in it applies apart to the rows that the stream shares with others.
 */
export function selectServed(
  catalog: Catalog,
  stream: { readonly id: number | RawBuilder<unknown>; readonly source: number | RawBuilder<unknown> },
  columns: RawBuilder<unknown>,
  rest: RawBuilder<unknown>,
): RawBuilder<unknown> {
  const select = sql`select ${columns} from ${versionsOf(catalog)} v where gone_at is null`;
  const isServed = sql`source = ${stream.source} and ${stream.id} = any(streams) and inherited is null`;
  if (!hasManyStreams(catalog)) return sql`(${select} and ${isServed} ${rest})`;
  // Inside `is true`, the source leaves the planner no other index.
  const of = (sole: unknown) => sql`(${select} and ${SOLE_STREAM} = ${sole} and (${isServed}) is true ${rest})`;
  return sql`(${of(stream.id)} union all ${of(0)})`;
}
