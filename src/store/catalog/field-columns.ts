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

const DAY_PATTERN = '[0-9]{4}-(0[1-9]|1[0-2])-[0-9]{2}';
const digits = (text: string, start: number, count = 2) => `substr(${text}, ${start}, ${count})::int`;
const dayIn = (text: string) =>
  `(make_date(greatest(${digits(text, 1, 4)}, 1), ${digits(text, 6)}, 1) + (${digits(text, 9)} - 1))`;

/**
 * Casts that an index can hold. Postgres's own casts to dates depend on settings, so it refuses to index them.
 * These also never fail, because after a change to `fields` an index meets rows that have another field in that place.
 */
const INDEXABLE_CASTS: Partial<Record<keyof typeof SQL_TYPES, (text: string) => string>> = {
  number: (text) => `case when ${text} ~ '^-?[0-9]+([.][0-9]+)?$' then ${text}::numeric end`,
  boolean: (text) => `case ${text} when 'true' then true when 'false' then false end`,
  date: (text) => `case when ${text} ~ '^${DAY_PATTERN}$' then ${dayIn(text)} end`,
  timestamp: (text) => `case when ${text} ~ '^${DAY_PATTERN}T[0-9]{2}:[0-9]{2}:[0-9]{2}[.][0-9]+Z$' then
    timezone('UTC', ${dayIn(text)} + make_interval(
      hours => ${digits(text, 12)}, mins => ${digits(text, 15)}, secs => rtrim(substr(${text}, 18), 'Z')::float8)) end`,
};

/** The value of the field `name`. The plain cast is quicker to read, so only an indexed field has the other. */
export function fieldValue(fields: readonly Field[], name: string, row: string, isIndexed: boolean): string {
  const place = fields.findIndex((field) => field.name === name);
  const type = fields[place]?.type;
  if (!type) return `(${recordIn(row)}) ->> ${pg.escapeLiteral(name)}`;
  const text = `${row}typed[${place + 1}]`;
  return (isIndexed && INDEXABLE_CASTS[type]?.(text)) || `${text}::${SQL_TYPES[type]}`;
}
