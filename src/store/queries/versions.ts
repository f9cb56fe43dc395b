import { type RawBuilder, sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { UsageError } from '../../core/errors.js';
import type { Span } from '../../core/span.js';
import { inAnyOf } from '../catalog/catalog.js';
import { COPIES } from '../catalog/views.js';
import type { Database } from '../db/database.js';
import { instant } from '../db/sql-values.js';
import { takeSnapshot } from './snapshot.js';
import {
  broughtBy,
  type QueryRunner,
  recordTime,
  recordWithin,
  type StoredDataset,
  storedDataset,
} from './stored-dataset.js';
import { postgresZone } from './user-query.js';

export type Versions =
  | { readonly kind: 'current' | 'history' }
  | { readonly kind: 'as_of'; readonly instant: number }
  | { readonly kind: 'changes'; readonly after: number };

export interface Selection {
  /** Infinite at an end that is not limited. */
  readonly span: Span;
  readonly versions: Versions;
  /** Only the records of partitions that have, under each of these names, one of its values. */
  readonly partitions?: ReadonlyMap<string, ReadonlySet<string>>;
  /** The order in which a copy is compared. By default records come in order of time. */
  readonly copyOrder?: 'id' | 'month';
  /** If more versions than this are selected, none is read. */
  readonly atMost?: number;
  /** The reader never waits for anyone, so the database may keep a transaction open for it. */
  readonly isReadAtOnce?: boolean;
}

/** All in text, so that the driver rounds and shifts nothing. */
export interface ShownVersion {
  readonly recordId: string;
  readonly source: string;
  /** A JSON list of labels. */
  readonly partitions: string | null;
  /** A JSON list of canonical texts. */
  readonly typed: string;
  /** A JSON object of the texts that could not be read. */
  readonly unreadable: string | null;
  readonly copies: string;
  readonly content: string;
  readonly detail: string | null;
  /** Instants are as Postgres spells them in UTC. */
  readonly firstSeen: string;
  /** Only for the history and for changes. Of a change, when it was made. */
  readonly validFrom?: string;
  /** Only for the history. */
  readonly validTo?: string | null;
  /** Only for changes. */
  readonly change?: string;
  /** Only for changes, in a dataset with several sources. */
  readonly takenOverFrom?: string | null;
  /** Only in order of month: that of the record's time in the dataset's zone, such as `2026-01`, or else `0000-00`. */
  readonly month?: string;
}

export const isPartitioned = (dataset: DatasetConfig): boolean =>
  dataset.sources.some(({ partitions }) => partitions.some(({ label }) => label !== null));

/**
 * A `ShownVersion` of each row of `rows`, which must have the columns of the table. `more` adds columns. The inner query
 * sorts, so that values become text only while they are read, and not all before the first.
 */
export function selectVersions<More = unknown>(
  dataset: DatasetConfig,
  rows: RawBuilder<unknown>,
  rest: RawBuilder<unknown>,
  more: readonly RawBuilder<unknown>[],
) {
  const partitions = sql`(
    select coalesce(array_to_json(array_agg(t.partition order by t.partition collate "C"))::text, '[]')
    from unnest(v.streams) as stream, lateral (
      select partition from backfill_store.streams where (dataset, id) = (v.dataset, stream) offset 0) t
    where t.partition is not null)`;
  return sql<ShownVersion & More>`
    select v.record_id as "recordId", v.source_name as source,
      ${isPartitioned(dataset) ? partitions : sql`null`} as partitions,
      array_to_json(v.typed)::text as typed, v.unreadable, (${sql.raw(COPIES)})::text as copies,
      coalesce(v.mapped, v.raw) as content, v.detail,
      ${sql.join([sql`v.first_seen::text as "firstSeen"`, ...more])}
    from (
      select v.*, s.name as source_name
      from ${rows} v join backfill_store.sources s on (s.dataset, s.id) = (v.dataset, v.source) ${rest}) v`;
}

export const VERSIONS = sql`backfill_store.versions`;

/** A withdrawal has no row of its own: it is the end of the version that was withdrawn. */
function changesAfter(after: number) {
  const shared = sql`dataset, id, key_hash, record_id, source, streams, answer, at, typed, unreadable, copies, mapped, raw, detail, first_seen, valid_to`;
  return sql`(
    select ${shared}, valid_from, change from ${VERSIONS} where valid_from > ${instant(after)}
    union all
    select ${shared}, valid_to, 'withdrawn' from ${VERSIONS} where state = 'withdrawn' and valid_to > ${instant(after)})`;
}

export const showsTakeovers = ({ sources }: DatasetConfig, { versions }: Selection): boolean =>
  versions.kind === 'changes' && sources.length > 1;

/** The other source whose version the amendment `v` replaced. Served and ended rows each have their own index. */
const TAKEN_OVER_FROM = sql`case when v.change = 'amended' then (
  select earlier.name from (
    select * from ${VERSIONS} where dataset = v.dataset and key_hash = v.key_hash and gone_at is null
    union all
    select * from ${VERSIONS} where dataset = v.dataset and key_hash = v.key_hash and gone_at is not null) p
  join backfill_store.sources earlier on (earlier.dataset, earlier.id) = (p.dataset, p.source)
  where p.record_id = v.record_id and p.valid_to = v.valid_from and p.source <> v.source limit 1) end`;

/** The ids of the streams that the selection names, or null if it names none. */
async function chosenStreams(run: QueryRunner, dataset: DatasetConfig, id: number, { partitions }: Selection) {
  if (!partitions?.size) return null;
  const streams = await run(sql<{ id: number; shown: string }>`
    select id, partition_values as shown from backfill_store.streams where dataset = ${id}`);
  const stored = streams.map(({ id, shown }) => ({ id, values: JSON.parse(shown) as Record<string, string> }));
  const known = [...stored, ...dataset.sources.flatMap((source) => source.partitions)];
  for (const [name, values] of partitions) {
    const absent = [...values].find((value) => !known.some((each) => each.values[name] === value));
    if (absent !== undefined)
      throw new UsageError(
        `--partition: ${dataset.name} has no partition ${name}=${absent}. Check its name and value.`,
      );
  }
  return stored
    .filter(({ values }) => [...partitions].every(([name, chosen]) => name in values && chosen.has(values[name] ?? '')))
    .map((stream) => stream.id);
}

/** The selected rows as `v`, the condition on them, and their order. */
function selected(
  dataset: DatasetConfig,
  stored: StoredDataset,
  { span, versions }: Selection,
  streams: number[] | null,
) {
  const inStreams = streams ? inAnyOf(streams) : sql`true`;
  const where = sql`where v.dataset = ${stored.id} and ${inStreams} and ${recordWithin(dataset, stored.fields, span)}`;
  const order = sql`${recordTime(dataset, stored.fields)}, v.record_id, v.valid_from, v.id`;
  const byTime = (shown: RawBuilder<unknown>) => ({ rows: VERSIONS, where: sql`${where} and ${shown}`, order });
  switch (versions.kind) {
    case 'current':
      return byTime(sql`v.state = 'current'`);
    case 'history':
      return byTime(sql`v.valid_from is not null`);
    case 'as_of': {
      const then = instant(versions.instant);
      return byTime(sql`v.valid_from <= ${then} and (v.valid_to is null or v.valid_to > ${then})`);
    }
    case 'changes':
      return { rows: changesAfter(versions.after), where, order: sql`v.valid_from, v.id, v.change` };
  }
}

const VALID_FROM = sql`v.valid_from::text as "validFrom"`;
/** Each column is sorted, sent and parsed for every row, so a query has only those that its kind shows. */
const COLUMNS_BY_KIND: Record<Versions['kind'], RawBuilder<unknown>[]> = {
  current: [],
  as_of: [],
  history: [VALID_FROM, sql`v.valid_to::text as "validTo"`],
  changes: [VALID_FROM, sql`v.change`],
};

function monthOf(dataset: DatasetConfig, { fields }: StoredDataset) {
  const local = sql`${recordTime(dataset, fields)} at time zone ${postgresZone(dataset.timezone)}::text`;
  return sql`coalesce(to_char(${local}, 'YYYY-MM'), '0000-00') collate "C"`;
}

export interface Selected extends StoredDataset {
  /** A selected version has a value that could not be read. */
  readonly anyUnreadable: boolean;
  /** A selected version stands for several equal rows. */
  readonly anyCopies: boolean;
  /** How many selected versions have no time, and came in a window that reaches beyond the span. */
  readonly undated: number;
  /** More versions are selected than `atMost`. */
  readonly hasTooMany: boolean;
}

export const snapshotVersions = (
  database: Database,
  dataset: DatasetConfig,
  selection: Selection,
  signal?: AbortSignal,
) =>
  takeSnapshot<ShownVersion, Selected | null>(
    database,
    signal,
    async (run) => {
      const stored = await storedDataset(run, dataset);
      if (!stored) return [null, null];
      const streams = await chosenStreams(run, dataset, stored.id, selection);
      const { rows, where, order } = selected(dataset, stored, selection, streams);
      const { atMost, copyOrder } = selection;
      const { start, end } = selection.span;
      const undated = sql`(
      select count(*) from ${rows} v ${where} and ${recordTime(dataset, stored.fields)} is null
        and (${broughtBy('asked_start')} >= ${instant(start)} and ${broughtBy('asked_end')} <= ${instant(end)}) is not true)`;
      const [found] = await run(sql<Omit<Selected, keyof StoredDataset>>`
      select exists (select from ${rows} v ${where} and v.unreadable is not null) as "anyUnreadable",
        exists (select from ${rows} v ${where} and v.copies is not null and ${sql.raw(COPIES)} > 1) as "anyCopies",
        ${atMost === undefined ? sql`false` : sql`exists (select from ${rows} v ${where} offset ${atMost})`} as "hasTooMany",
        ${Number.isFinite(start) || Number.isFinite(end) ? undated : sql`0`}::float8 as undated`);
      const all = { anyUnreadable: false, anyCopies: false, undated: 0, hasTooMany: false, ...stored, ...found };
      if (all.hasTooMany) return [all, null];
      const more = [...COLUMNS_BY_KIND[selection.versions.kind]];
      if (showsTakeovers(dataset, selection)) more.push(sql`${TAKEN_OVER_FROM} as "takenOverFrom"`);
      if (copyOrder === 'month') more.push(sql`${monthOf(dataset, stored)} as month`);
      const orders = { time: order, id: sql`v.record_id`, month: sql`${monthOf(dataset, stored)}, ${order}` };
      return [all, selectVersions(dataset, rows, sql`${where} order by ${orders[copyOrder ?? 'time']}`, more)];
    },
    selection,
  );
