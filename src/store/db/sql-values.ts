// How times, hashes and batches cross into SQL and back.
import { type RawBuilder, sql } from 'kysely';
import type { Span } from '../../core/span.js';

/** From epoch milliseconds, which may be infinite or lie in a year that ISO text cannot spell for Postgres. */
export const instant = (ms: number | null | undefined): RawBuilder<Date> =>
  sql`to_timestamp(${ms ?? null}::float8 / 1000)`;

export const millis = (column: string): RawBuilder<number> => sql`round(date_part('epoch', ${sql.ref(column)}) * 1000)`;

export const hex = (column: string): RawBuilder<string> => sql`encode(uuid_send(${sql.ref(column)}), 'hex')`;

export const spanOf = (start: number | null, end: number | null): Span | null =>
  start === null || end === null ? null : { start, end };

/** For a `recordset` with `first float8, last float8`. As text, since JSON has no infinity. */
export const spanValues = (span: Span | null) => ({
  first: span && String(span.start),
  last: span && String(span.end),
});

export const within = (column: string, span: Span | null): RawBuilder<boolean> =>
  span ? sql`(${sql.ref(column)} >= ${instant(span.start)} and ${sql.ref(column)} < ${instant(span.end)})` : sql`true`;

const UUID_OID = 2950;

/** For `= any(…)`: one binary array, behind a subquery so that the planner does not weigh every element. */
export function hashArray(hashes: readonly string[]): RawBuilder<unknown> {
  const bytes = Buffer.allocUnsafe(20 + 20 * hashes.length);
  let offset = 0;
  for (const word of [1, 0, UUID_OID, hashes.length, 1]) offset = bytes.writeInt32BE(word, offset);
  for (const hash of hashes) {
    offset = bytes.writeInt32BE(16, offset);
    offset += bytes.write(hash, offset, 'hex');
  }
  return sql`(select ${bytes}::uuid[])::uuid[]`;
}

/** Objects as a table named `u`, in one parameter. `columns` is fixed text such as `id int, name text`. */
export const recordset = (rows: readonly object[], columns: string): RawBuilder<unknown> =>
  sql`jsonb_to_recordset(${JSON.stringify(rows)}::jsonb) as u(${sql.raw(columns)})`;

/** Postgres stores neither NUL nor half of a surrogate pair. */
export const cleanText = (text: string): string => text.replaceAll('\0', '\uFFFD').replace(/\p{Surrogate}/gu, '\uFFFD');
