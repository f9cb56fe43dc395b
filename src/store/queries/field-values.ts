import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { parseJson } from '../../records/parse-json.js';
import type { Value } from '../../records/value.js';
import { RECORD } from '../catalog/views.js';
import type { Db } from '../db/database.js';
import { runOn, storedDataset, typedValue } from './stored-dataset.js';

const JSON_TYPES: Record<string, string> = { number: 'numeric', boolean: 'boolean', json: 'jsonb' };

/**
 * Up to `limit` distinct combinations of some fields in the current records, in a fixed order. A typed field gives its
 * canonical value. A value is undefined where the record lacks a field that has no type.
 */
export async function distinctFieldValues(
  db: Db,
  dataset: DatasetConfig,
  names: readonly string[],
  limit: number,
): Promise<(Value | undefined)[][]> {
  const run = runOn(db);
  const stored = await storedDataset(run, dataset);
  if (!stored) return [];
  const columns = names.map((name) => {
    const index = stored.fields.findIndex((field) => field.name === name);
    const type = stored.fields[index]?.type;
    const record = sql.raw(`(${RECORD})`);
    const value = type
      ? sql`coalesce(to_jsonb(${typedValue(index)}::${sql.raw(JSON_TYPES[type] ?? 'text')}), 'null')`
      : sql`coalesce(${record} -> ${name}::text, ${record} #> ${name.split('.')}::text[])`;
    return sql`${value}::text`;
  });
  const rows = await run(sql<{ cells: (string | null)[] }>`
    select distinct array[${sql.join(columns)}] collate "C" as cells
    from backfill_store.versions v where v.dataset = ${stored.id} and v.state = 'current'
    order by 1 limit ${limit}`);
  return rows.map(({ cells }) => cells.map((cell) => (cell === null ? undefined : parseJson(cell))));
}
