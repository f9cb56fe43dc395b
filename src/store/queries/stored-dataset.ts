import { type RawBuilder, sql } from 'kysely';
import type { DatasetConfig, Field } from '../../config/dataset.js';
import type { Span } from '../../core/span.js';
import type { Db } from '../db/database.js';
import { instant } from '../db/sql-values.js';

/** Sends a query on one connection, or in one transaction. */
export type QueryRunner = <Row>(query: RawBuilder<Row>) => Promise<Row[]>;

export const runOn =
  (db: Db): QueryRunner =>
  async (query) =>
    (await query.execute(db)).rows;

export type StoredField = Pick<Field, 'name' | 'type'>;

export interface StoredDataset {
  readonly id: number;
  /** In the order of each version's `typed`. They differ from the config's while a `rekey` is due. */
  readonly fields: readonly StoredField[];
  readonly hasRecords: boolean;
}

export async function storedDataset(run: QueryRunner, dataset: DatasetConfig): Promise<StoredDataset | null> {
  const [found] = await run(sql<{ id: number; identity: string }>`
    select id, identity from backfill_store.datasets where name = ${dataset.name}`);
  if (!found) return null;
  const shown = await run(sql`
    select from backfill_store.versions where dataset = ${found.id} and valid_from is not null limit 1`);
  const { fields } = JSON.parse(found.identity) as Pick<StoredDataset, 'fields'>;
  return { id: found.id, fields, hasRecords: shown.length > 0 };
}

export const typedValue = (index: number) => sql`v.typed[${sql.lit(index + 1)}]`;

/** A record's time for users: the dataset's `time` in the dataset's zone, where a source may filter on another. */
export function recordTime(
  { time, timezone, sources }: DatasetConfig,
  fields: readonly StoredField[],
): RawBuilder<unknown> {
  const index = fields.findIndex(({ name }) => name === time);
  const type = fields[index]?.type;
  const agree = sources.every((source) => source.time === time && (type !== 'date' || source.timezone === timezone));
  if (agree || (type !== 'date' && type !== 'timestamp')) return sql`v.at`;
  return type === 'date'
    ? sql`coalesce(${typedValue(index)}::timestamp at time zone ${timezone}::text, v.at)`
    : sql`coalesce(${typedValue(index)}::timestamptz, v.at)`;
}

/** An end of the window that brought the row `v`. Null for a catalogue's. */
export const broughtBy = (end: 'asked_start' | 'asked_end') =>
  sql`(select ${sql.id(end)} from backfill_store.answers a where (a.dataset, a.id) = (v.dataset, v.answer))`;

/**
 * Whether the row `v` may lie in the span. One without a time may lie anywhere in the window that brought it.
 * A catalogue has no windows: there an unreadable time may lie anywhere, and an empty one lies nowhere.
 */
export function recordWithin(dataset: DatasetConfig, fields: readonly StoredField[], { start, end }: Span) {
  if (!Number.isFinite(start) && !Number.isFinite(end)) return sql`true`;
  const time = recordTime(dataset, fields);
  const names = dataset.sources.flatMap((source) => source.time ?? []);
  return sql`(${time} >= ${instant(start)} and ${time} < ${instant(end)} or ${time} is null and coalesce(
    ${broughtBy('asked_start')} < ${instant(end)} and ${broughtBy('asked_end')} > ${instant(start)},
    jsonb_exists_any(v.unreadable::jsonb, ${names}::text[])))`;
}
