// How a field's stored text becomes a typed column. A view and an index must use the same expression.
import pg from 'pg';
import type { Field } from '../../config/dataset.js';

export const SQL_TYPES = {
  text: 'text',
  number: 'numeric',
  date: 'date',
  timestamp: 'timestamp with time zone',
  boolean: 'boolean',
  json: 'jsonb',
};

/** The record of a row of `versions`, as users see it. `row` is `v.`, or empty in an index. */
export const recordIn = (row: string) =>
  `case when ${row}detail is null then coalesce(${row}mapped, ${row}raw)::jsonb
  else coalesce(${row}mapped, ${row}raw)::jsonb || ${row}detail::jsonb end`;

/**
 * Casts that an index can hold. After a change to `fields`, an index meets rows that have another field in that place,
 * so they must not fail then. Those to dates need `LENIENT_CASTS` for that.
 */
const INDEXABLE_CASTS: Partial<Record<keyof typeof SQL_TYPES, (text: string) => string>> = {
  number: (text) => `case when ${text} ~ '^-?[0-9]+([.][0-9]+)?$' then ${text}::numeric end`,
  boolean: (text) => `case ${text} when 'true' then true when 'false' then false end`,
  date: (text) => `backfill_store.date_of(${text})`,
  timestamp: (text) => `backfill_store.timestamp_of(${text})`,
};

export const LENIENT_CASTS = `set local indexable_casts.lenient = 'on'`;

/** The value of the field `name`. The plain cast is quicker to read, so only an indexed field has the other. */
export function fieldValue(fields: readonly Field[], name: string, row: string, isIndexed: boolean): string {
  const place = fields.findIndex((field) => field.name === name);
  const type = fields[place]?.type;
  if (!type) return `(${recordIn(row)}) ->> ${pg.escapeLiteral(name)}`;
  const text = `${row}typed[${place + 1}]`;
  return (isIndexed && INDEXABLE_CASTS[type]?.(text)) || `${text}::${SQL_TYPES[type]}`;
}
