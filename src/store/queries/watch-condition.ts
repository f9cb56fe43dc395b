// A user's condition on records. It runs as a user's query does, so it can only read.
import pg from 'pg';
import type { DatasetConfig } from '../../config/dataset.js';
import { UsageError } from '../../core/errors.js';
import type { Database } from '../db/database.js';
import { runUserQuery } from './user-query.js';
import type { RecordChange } from './watch-news.js';

const { escapeIdentifier: name, escapeLiteral: literal } = pg;

async function firstColumn(database: Database, query: string, timezone: string): Promise<(string | null)[]> {
  const values: (string | null)[] = [];
  for await (const { rows } of runUserQuery(database, query, timezone))
    values.push(...rows.map(([value]) => value ?? null));
  return values;
}

async function viewColumns(database: Database, dataset: DatasetConfig): Promise<string[]> {
  const query = `select attname from pg_attribute
    where attrelid = ${literal(`backfill.${name(dataset.name)}`)}::regclass and attnum > 0 order by attnum`;
  return (await firstColumn(database, query, dataset.timezone)).map(String);
}

/** The changes whose version meets the condition. A wrong condition is a `UsageError`, even with no changes. */
export async function meetingCondition(
  database: Database,
  dataset: DatasetConfig,
  condition: string,
  changes: readonly RecordChange[],
): Promise<RecordChange[]> {
  const columns = await viewColumns(database, dataset);
  const listed = changes.map(({ recordId, validFrom, change }, place) => ({
    place,
    id: recordId,
    stamp: validFrom,
    change,
  }));
  const stamps = `{${[...new Set(changes.map(({ validFrom }) => `"${validFrom}"`))]}}`;
  // The rows are materialized, so that the condition sees no other row, on which it might fail.
  const query = `
    with _changed as materialized (
      select c.place as _place, c.change as _change, ${columns.map((column) => `h.${name(column)}`)}
      from jsonb_to_recordset(${literal(JSON.stringify(listed))}) as c(place int, id bigint, stamp timestamptz, change text)
      join backfill.${name(`${dataset.name}_history`)} h on (h._record_id, h._valid_from) = (c.id, c.stamp)
      where h._valid_from = any(${literal(stamps)}::timestamptz[]))
    select _place from _changed as ${name(dataset.name)} where (\n${condition}\n)`;
  try {
    const places = new Set((await firstColumn(database, query, dataset.timezone)).map(Number));
    return changes.filter((_, place) => places.has(place));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const cause = error.message.replace(/^The query failed: | `backfill sql`.*/g, '');
    throw new UsageError(
      `--where: ${cause} Write one SQL condition on the columns ${columns.join(', ')}, with text in single quotes. Other fields are in _raw, as in _raw->>'name'.`,
    );
  }
}

/** Whether there are current records, and none of them has any of these fields. */
export async function noRecordHas(database: Database, dataset: DatasetConfig, fields: readonly string[]) {
  const view = `backfill.${name(dataset.name)}`;
  const query = `select exists (select from ${view})
    and not exists (select from ${view} where jsonb_exists_any(_raw, array[${fields.map(literal)}]))`;
  return (await firstColumn(database, query, dataset.timezone))[0] === 't';
}
