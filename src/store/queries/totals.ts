import { type RawBuilder, sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Span } from '../../core/span.js';
import { COPIES } from '../catalog/views.js';
import {
  broughtBy,
  type QueryRunner,
  recordTime,
  recordWithin,
  type StoredDataset,
  typedValue,
} from './stored-dataset.js';
import { VERSIONS } from './versions.js';

const RECORD = sql`(coalesce(v.mapped, v.raw)::jsonb || coalesce(v.detail, '{}')::jsonb)`;

/** The names of the fields that current records have: of all, or of the first `sample`. */
export async function storedFieldNames(
  run: QueryRunner,
  stored: StoredDataset,
  sample: number | null,
): Promise<string[]> {
  const rows = await run(sql<{ name: string }>`
    select distinct jsonb_object_keys(${RECORD}) as name
    from (select * from ${VERSIONS} where dataset = ${stored.id} and state = 'current' limit ${sample}) v`);
  return rows.map(({ name }) => name);
}

export interface Grouping {
  readonly span: Span;
  /** Instants, ascending. */
  readonly bounds: readonly number[];
  readonly fields: readonly string[];
  /** A number field to add up, or null to count. */
  readonly sum: string | null;
}

export interface StoredGroup {
  /** How many bounds are at or before the time of its records. Without a time, that of their window, or null if a bound cuts it. */
  readonly bucket: number | null;
  /** Canonical for typed fields, and as they came for the others. */
  readonly values: (string | null)[];
  readonly amount: string;
  /** What the records' further copies would add to it. */
  readonly copies: string;
}

/** The current records, added up by the values of some fields and by where their time lies. */
export function groupsQuery(dataset: DatasetConfig, stored: StoredDataset, grouping: Grouping) {
  const valueOfField = (field: string) => {
    const index = stored.fields.findIndex(({ name, type }) => name === field && type);
    if (index < 0) return sql`${RECORD} ->> ${field}::text`;
    // A text of several lines is stored as it was served.
    const isText = stored.fields[index]?.type === 'text';
    return isText ? sql`btrim(regexp_replace(${typedValue(index)}, '[[:space:]]+', ' ', 'g'))` : typedValue(index);
  };
  const time = recordTime(dataset, stored.fields);
  const each = grouping.sum === null ? sql`1` : sql`${valueOfField(grouping.sum)}::numeric`;
  const bucketOf = (instant: RawBuilder<unknown>) =>
    sql`width_bucket(floor(extract(epoch from ${instant}) * 1000)::bigint, ${grouping.bounds}::bigint[])`;
  const first = bucketOf(broughtBy('asked_start'));
  const last = bucketOf(sql`${broughtBy('asked_end')} - interval '1 millisecond'`);
  return sql<StoredGroup>`
    select coalesce(${bucketOf(time)}, case when ${first} = ${last} then ${first} end) as bucket,
      array[${sql.join(grouping.fields.map(valueOfField))}]::text[] as values, coalesce(sum(${each}), 0)::text as amount,
      coalesce(sum(${each} * (${sql.raw(COPIES)} - 1)) filter (where v.copies is not null), 0)::text as copies
    from ${VERSIONS} v
    where v.dataset = ${stored.id} and v.state = 'current' and ${recordWithin(dataset, stored.fields, grouping.span)}
    group by 1, 2`;
}
