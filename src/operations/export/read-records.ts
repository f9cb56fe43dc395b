import type { DatasetConfig } from '../../config/dataset.js';
import { numberOrDigits } from '../../records/decimal.js';
import { parseJson } from '../../records/parse-json.js';
import { ExactNumber, isFields, type Value } from '../../records/value.js';
import type { Database } from '../../store/db/database.js';
import { type Members, objectText } from './json-members.js';
import { openTable } from './open-table.js';
import { type SelectOptions, selectionOf } from './selection.js';

export type JsonValue = null | boolean | number | string | JsonValue[] | { [name: string]: JsonValue };

/** As in a JSON Lines export. A number that JavaScript would round, or one beyond 2^53, is a string of its digits. */
export interface ExportedRecord {
  _record_id: number;
  _source: string;
  _first_seen: string;
  [field: string]: JsonValue;
}

export function plainValue(value: Value): JsonValue {
  if (typeof value === 'number' || value instanceof ExactNumber) return numberOrDigits(value.toString());
  if (Array.isArray(value)) return value.map(plainValue);
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, plainValue(member)]));
}

export const objectOf = (record: Members) => plainValue(parseJson(objectText(record), Infinity)) as ExportedRecord;

/** The records as they were when the first was asked for. The database is free for other work between any two. */
export async function* readRecords(
  database: Database | null,
  dataset: DatasetConfig,
  options: SelectOptions,
  now: number,
  signal?: AbortSignal,
): AsyncGenerator<ExportedRecord> {
  const table = await openTable(database, dataset, selectionOf(dataset, options, now), signal);
  try {
    for await (const batch of table.batches()) {
      for (const record of batch) {
        signal?.throwIfAborted();
        yield objectOf(record);
      }
    }
  } finally {
    await table.close();
  }
}
