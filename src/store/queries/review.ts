import { sql } from 'kysely';
import type { Span } from '../../core/span.js';
import type { AuditedRow } from '../../history/audit.js';
import type { LatestAudits } from '../../history/audit-sample.js';
import type { StoredStream } from '../../history/streams.js';
import type { ShownRecord } from '../../history/twins.js';
import { type Catalog, findSource, servedBy, versionsOf } from '../catalog/catalog.js';
import { RECORD } from '../catalog/views.js';
import type { DatasetTransactions } from '../dataset-transactions.js';
import type { Db } from '../db/database.js';
import { hashArray, hex, instant, millis, spanOf, within } from '../db/sql-values.js';
import { type DatasetWrite, unlessReadOnly } from '../db/transaction.js';
import type { RecordScope, Review } from '../review.js';
import { selectServed } from '../versions/stream-index.js';

const missesOf = (stream: StoredStream) => sql`backfill_store.misses m
  where (m.dataset, m.key_hash, m.row_hash, m.stream) = (v.dataset, v.key_hash, v.row_hash, ${stream.id})`;

async function auditedRows(tx: Db, catalog: Catalog, stream: StoredStream, span: Span, keys: readonly string[]) {
  const filesElsewhere = catalog.sources.some(({ id, filesElsewhere }) => id === stream.source && filesElsewhere);
  const window = sql`(
    select array[${millis('asked_start')}, ${millis('asked_end')}] from backfill_store.answers a
    where (a.dataset, a.id) = (v.dataset, v.answer))`;
  const columns = sql`${hex('key_hash')} as "keyHash", ${hex('row_hash')} as "rowHash", ${millis('at')} as at,
      exists (select from ${missesOf(stream)}) as "isMissed", ${filesElsewhere ? window : sql`null`} as "window"`;
  // Inside `is true`, the conditions leave the planner the index on keys alone.
  const { rows } = await sql<Omit<AuditedRow, 'filedIn'> & { window: [number | null, number | null] | null }>`
    ${selectServed(catalog, stream, columns, sql`and ${within('at', span)}`)}
    union all select ${columns} from ${versionsOf(catalog)} v where gone_at is null and key_hash = any(${hashArray(keys)})
      and (${servedBy(stream)} and ${within('at', span)} is not true) is true`.execute(tx);
  return rows.map(({ window, ...row }) => ({ ...row, filedIn: window && spanOf(...window) }));
}

/** Runs and answers take their ids from one counter, so an id tells which came later. */
async function changedTimes(tx: Db, catalog: Catalog, stream: StoredStream, span: Span, afterRun: number) {
  const first = sql`(select min(id) from backfill_store.runs where dataset = ${catalog.id} and id > ${afterRun})`;
  const began = sql`(select started_at from backfill_store.runs where dataset = ${catalog.id} and id = ${first})`;
  const isChanged = sql`(seen_at >= ${began} or exists (select from ${missesOf(stream)} and m.answer > ${first}))`;
  const { rows } = await sql<{ at: number }>`
    select min(${millis('at')}) as at from (
      ${selectServed(catalog, stream, sql`at`, sql`and ${within('at', span)} and ${isChanged}`)}
      union all select at from ${versionsOf(catalog)}
      where valid_to >= ${began} and (${stream.id} = any(streams) and ${within('at', span)}) is true
    ) changed group by date_trunc('day', at)`.execute(tx);
  return rows.map(({ at }) => at);
}

async function recordAudit({ tx, catalog, stamp }: DatasetWrite, kind: string, result: unknown): Promise<void> {
  await sql`
    insert into backfill_store.audits values (${catalog.id}, ${kind}, ${instant(stamp)}, ${JSON.stringify(result)}::text::jsonb)
    on conflict (dataset, kind) do update set audited_at = excluded.audited_at, result = excluded.result`.execute(tx);
}

async function latestAudits(tx: Db, catalog: Catalog): Promise<LatestAudits> {
  const { rows } = await sql<{ kind: string; at: number; result: string }>`
    select kind, ${millis('audited_at')} as at, result::text from backfill_store.audits
    where dataset = ${catalog.id}`.execute(tx);
  return Object.fromEntries(
    rows.map(({ kind, at, result }) => [kind, { audited_at: new Date(at).toISOString(), ...JSON.parse(result) }]),
  );
}

function recordsIn(catalog: Catalog, { sources, spans }: RecordScope) {
  const ids = sources.flatMap((name) => findSource(catalog, name)?.id ?? []);
  const inTime = sql.join([sql`false`, ...spans.map((span) => within('at', span))], sql` or `);
  return sql`${versionsOf(catalog)} v
    where gone_at is null and source = any(${ids}::int[]) and state = 'current' and (${inTime})`;
}

async function countRecords(tx: Db, catalog: Catalog, scope: RecordScope): Promise<number> {
  const { rows } = await sql<{ count: number }>`
    select count(*)::float8 as count from ${recordsIn(catalog, scope)}`.execute(tx);
  return rows[0]?.count ?? 0;
}

async function listRecords(tx: Db, catalog: Catalog, scope: RecordScope, unknownTo?: string): Promise<ShownRecord[]> {
  const other = unknownTo === undefined ? undefined : findSource(catalog, unknownTo);
  const lacks = (gone: string) => sql`and not exists (
    select from ${versionsOf(catalog)} o where o.key_hash = v.key_hash and o.source = ${other?.id} and o.gone_at ${sql.raw(gone)})`;
  type Selected = Pick<ShownRecord, 'version' | 'recordId' | 'at'> & { source: number; typed: string; texts: string };
  const { rows } = await sql<Selected>`
    select id::float8 as version, record_id::float8 as "recordId", source, ${millis('at')} as at,
      array_to_json(typed)::text as typed,
      (select coalesce(json_object_agg(key, value), '{}')::text from jsonb_each_text(${sql.raw(RECORD)})) as texts
    from ${recordsIn(catalog, scope)} ${other ? sql`${lacks('is null')} ${lacks('is not null')}` : sql``}
    order by v.at, id`.execute(tx);
  return rows.map(({ source, typed, texts, ...record }) => {
    const fields = new Map(Object.entries<string | null>(JSON.parse(texts)));
    const values: (string | null)[] = JSON.parse(typed);
    for (const [index, { name, type }] of catalog.identity.fields.entries())
      if (type) fields.set(name, values[index] ?? null);
    return {
      ...record,
      source: catalog.sources.find(({ id }) => id === source)?.name ?? '',
      fields: new Map([...fields].flatMap(([name, text]) => (text === null ? [] : [[name, text] as const]))),
    };
  });
}

/** The rows stay on record as served, so that the next answer that has them adds nothing. */
async function retire({ tx, catalog, stamp }: DatasetWrite, versions: readonly number[]): Promise<number> {
  const { rows } = await sql`
    with ended as (
      update ${versionsOf(catalog)} set state = 'withdrawn', valid_to = ${instant(stamp)}
      where id = any(${versions}::bigint[]) and state = 'current' returning dataset, id)
    insert into backfill_store.retired_versions select * from ended on conflict do nothing returning 1`.execute(tx);
  return rows.length;
}

export function createReview({ prepareToRead, read, readStream, write }: DatasetTransactions): Review {
  return {
    prepareToRead,
    auditedRows: (name, span, keys) =>
      readStream(name, [], (tx, catalog, stream) => auditedRows(tx, catalog, stream, span, keys)),
    changedTimes: (name, span, afterRun) =>
      readStream(name, [], (tx, catalog, stream) => changedTimes(tx, catalog, stream, span, afterRun)),
    recordAudit: (kind, result) => unlessReadOnly(write((held) => recordAudit(held, kind, result))),
    latestAudits: () => read({}, latestAudits),
    fittedSources: () =>
      read([], async (_, { sources }) => sources.filter(({ fit }) => fit === 'fits').map(({ name }) => name)),
    countRecords: (scope) => read(0, (tx, catalog) => countRecords(tx, catalog, scope)),
    listRecords: (scope, unknownTo) => read([], (tx, catalog) => listRecords(tx, catalog, scope, unknownTo)),
    retire: (versions) => write((held) => retire(held, versions)),
  };
}
