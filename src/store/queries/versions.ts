import { type RawBuilder, sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import type { Span } from '../../core/span.js';
import { COPIES } from '../catalog/views.js';
import type { Database } from '../db/database.js';
import { instant } from '../db/sql-values.js';
import { takeSnapshot } from './snapshot.js';
import { broughtBy, recordTime, recordWithin, type StoredDataset, storedDataset } from './stored-dataset.js';

export type Versions =
  | { readonly kind: 'current' | 'history' }
  | { readonly kind: 'as_of'; readonly instant: number }
  | { readonly kind: 'changes'; readonly after: number };

export interface Selection {
  /** Infinite at an end that is not limited. */
  readonly span: Span;
  readonly versions: Versions;
}

/** All in text, so that the driver rounds and shifts nothing. */
export interface ShownVersion {
  readonly id: string;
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
  /** Of a change, when it was made. */
  readonly validFrom: string;
  readonly validTo: string | null;
  readonly change: string;
}

export const isPartitioned = (dataset: DatasetConfig): boolean =>
  dataset.sources.some(({ partitions }) => partitions.some(({ label }) => label !== null));

/** A `Version` of each row of `rows`, which must have the columns of the table. */
export function selectVersions(dataset: DatasetConfig, rows: RawBuilder<unknown>, rest: RawBuilder<unknown>) {
  const partitions = sql`(
    select coalesce(array_to_json(array_agg(t.partition order by t.partition collate "C"))::text, '[]')
    from backfill_store.streams t where t.dataset = v.dataset and t.id = any(v.streams) and t.partition is not null)`;
  return sql<ShownVersion>`
    select v.id, v.record_id as "recordId", s.name as source,
      ${isPartitioned(dataset) ? partitions : sql`null`} as partitions,
      array_to_json(v.typed)::text as typed, v.unreadable, (${sql.raw(COPIES)})::text as copies,
      coalesce(v.mapped, v.raw) as content, v.detail,
      v.first_seen::text as "firstSeen", v.valid_from::text as "validFrom",
      v.valid_to::text as "validTo", v.change
    from ${rows} v join backfill_store.sources s on (s.dataset, s.id) = (v.dataset, v.source)
    ${rest}`;
}

export const VERSIONS = sql`backfill_store.versions`;

/** A withdrawal has no row of its own: it is the end of the version that was withdrawn. */
function changesAfter(after: number) {
  const shared = sql`dataset, id, record_id, source, streams, answer, at, typed, unreadable, copies, mapped, raw, detail, first_seen, valid_to`;
  return sql`(
    select ${shared}, valid_from, change from ${VERSIONS} where valid_from > ${instant(after)}
    union all
    select ${shared}, valid_to, 'withdrawn' from ${VERSIONS} where state = 'withdrawn' and valid_to > ${instant(after)})`;
}

/** The selected rows as `v`, the condition on them, and their order. */
function selected(dataset: DatasetConfig, stored: StoredDataset, { span, versions }: Selection) {
  const where = sql`where v.dataset = ${stored.id} and ${recordWithin(dataset, stored.fields, span)}`;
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

export interface Selected extends StoredDataset {
  /** A selected version has a value that could not be read. */
  readonly anyUnreadable: boolean;
  /** A selected version stands for several equal rows. */
  readonly anyCopies: boolean;
  /** How many selected versions have no time, and came in a window that reaches beyond the span. */
  readonly undated: number;
}

export const snapshotVersions = (
  database: Database,
  dataset: DatasetConfig,
  selection: Selection,
  signal?: AbortSignal,
) =>
  takeSnapshot<ShownVersion, Selected | null>(database, signal, async (run) => {
    const stored = await storedDataset(run, dataset);
    if (!stored) return [null, null];
    const { rows, where, order } = selected(dataset, stored, selection);
    const { start, end } = selection.span;
    const undated = sql`(
      select count(*) from ${rows} v ${where} and ${recordTime(dataset, stored.fields)} is null
        and (${broughtBy('asked_start')} >= ${instant(start)} and ${broughtBy('asked_end')} <= ${instant(end)}) is not true)`;
    const [found] = await run(sql<Omit<Selected, keyof StoredDataset>>`
      select exists (select from ${rows} v ${where} and v.unreadable is not null) as "anyUnreadable",
        exists (select from ${rows} v ${where} and v.copies is not null and ${sql.raw(COPIES)} > 1) as "anyCopies",
        ${Number.isFinite(start) || Number.isFinite(end) ? undated : sql`0`}::float8 as undated`);
    const all = { anyUnreadable: false, anyCopies: false, undated: 0, ...stored, ...found };
    return [all, selectVersions(dataset, rows, sql`${where} order by ${order}`)];
  });
