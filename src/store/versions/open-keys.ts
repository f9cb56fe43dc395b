// Reads and writes the keys that settling has to look at: those with a waiting row or an unsettled miss.
import { group } from 'd3-array';
import { sql } from 'kysely';
import type { VersionEdit } from '../../history/decide.js';
import { streamsById } from '../../history/streams.js';
import type { Miss, Version } from '../../history/version.js';
import { type Catalog, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { hashArray, hex, instant, millis, recordset, spanOf } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';

const KEYS_AT_ONCE = 2000;

/** The next open keys in the order of their hashes. */
export async function nextOpenKeys(db: Db, catalog: Catalog, after: string | undefined): Promise<string[]> {
  const page = sql`${after ? sql`and key_hash > ${after}::uuid` : sql``} order by key_hash limit ${sql.lit(KEYS_AT_ONCE)}`;
  const { rows } = await sql<{ key: string }>`
    select ${hex('key_hash')} as key from (
      (select distinct key_hash from ${versionsOf(catalog)} where state = 'waiting' ${page})
      union all (select distinct key_hash from backfill_store.misses where dataset = ${catalog.id} and not is_settled ${page})
    ) open`.execute(db);
  return [...new Set(rows.map(({ key }) => key))].sort().slice(0, KEYS_AT_ONCE);
}

interface VersionRow extends Omit<Version, 'cameIn' | 'runStartedAt' | 'misses'> {
  readonly address: string;
  readonly answer: number;
}

/** `address` is a `ctid`. */
export type LoadedMiss = Miss & { readonly address: string };
export type LoadedVersion = Version & Pick<VersionRow, 'address'> & { readonly run: number };

async function readOrigins(db: Db, catalog: Catalog, answers: readonly number[]) {
  const { rows } = await sql<{
    id: number;
    run: number;
    start: number | null;
    end: number | null;
    began: number | null;
  }>`
    select id, run, ${millis('asked_start')} as start, ${millis('asked_end')} as "end",
      (select ${millis('started_at')} from backfill_store.runs r where (r.dataset, r.id) = (a.dataset, a.run)) as began
    from backfill_store.answers a where dataset = ${catalog.id} and id = any(${answers})`.execute(db);
  return new Map(
    rows.map(({ id, run, start, end, began }) => [
      id,
      { run, cameIn: spanOf(start, end), runStartedAt: began ?? undefined },
    ]),
  );
}

/** All the versions of each key, oldest first. */
export async function loadKeys(db: Db, catalog: Catalog, keys: readonly string[]) {
  const ofKeys = sql`select ctid, * from ${versionsOf(catalog)} where key_hash = any(${hashArray(keys)})`;
  const { rows } = await sql<VersionRow>`
    select ctid::text as address, id::float8, source, ${hex('key_hash')} as "keyHash", ${hex('row_hash')} as "rowHash",
      streams, answer, ${millis('at')} as at, ${millis('seen_at')} as "seenAt", gone_at is not null as gone, deleted,
      exists (select from backfill_store.retired_versions r where (r.dataset, r.version) = (v.dataset, v.id)) as retired,
      state, record_id::float8 as "recordId", ${millis('first_seen')} as "firstSeen",
      ${millis('valid_from')} as "validFrom"
    from (${ofKeys} and gone_at is null union all ${ofKeys} and gone_at is not null) v`.execute(db);
  const origins = await readOrigins(db, catalog, [...new Set(rows.map(({ answer }) => answer))]);
  // `order by` makes a planner without statistics take the primary key. The other index would read all misses for each key.
  const { rows: misses } = await sql<LoadedMiss & { rowHash: string }>`
    select ctid::text as address, ${hex('row_hash')} as "rowHash", stream, answer
    from unnest(${hashArray(keys)}) as wanted, lateral (
      select ctid, * from backfill_store.misses where dataset = ${catalog.id} and key_hash = wanted order by row_hash) m
  `.execute(db);
  const streams = streamsById(catalog);
  const missesByRow = group(misses, ({ rowHash }) => rowHash);
  const versions = rows
    .sort((a, b) => a.id - b.id)
    .map((row): LoadedVersion => {
      const lacking = row.gone ? [] : (missesByRow.get(row.rowHash) ?? []);
      const { run = 0, cameIn = null, runStartedAt = row.seenAt } = origins.get(row.answer) ?? {};
      const misses = lacking.filter(({ stream }) => streams.get(stream)?.source === row.source);
      return Object.assign(row, { run, cameIn, runStartedAt, misses });
    });
  return [...group(versions, ({ keyHash }) => keyHash).values()];
}

export async function readRaws(db: Db, catalog: Catalog, rows: readonly Version[]): Promise<Map<number, string>> {
  const addresses = rows.map((row) => (row as LoadedVersion).address);
  const { rows: found } = await sql<{ id: number; raw: string }>`
    select id::float8, raw from ${versionsOf(catalog)} where ctid = any(${addresses}::tid[])`.execute(db);
  return new Map(found.map(({ id, raw }) => [id, raw]));
}

export async function applyEdits(
  { tx, catalog, stamp }: DatasetWrite,
  edits: readonly (readonly [Version, VersionEdit])[],
) {
  if (edits.length === 0) return;
  const changes = edits.map(([row, { follows, ...edit }]) => ({
    ...edit,
    address: (row as LoadedVersion).address,
    ...(edit.change && { record_id: follows?.recordId ?? row.id, first_seen: follows?.firstSeen ?? stamp }),
  }));
  const columns = 'address tid, state text, gone bool, streams int[], change text, record_id bigint, first_seen float8';
  await sql`
    update ${versionsOf(catalog)} v set
      state = coalesce(u.state, v.state),
      streams = coalesce(u.streams, v.streams),
      change = coalesce(u.change, v.change),
      record_id = coalesce(u.record_id, v.record_id),
      first_seen = coalesce(to_timestamp(u.first_seen / 1000), v.first_seen),
      gone_at = case when u.gone then ${instant(stamp)} end,
      valid_from = case when u.state = 'current' then ${instant(stamp)} else v.valid_from end,
      valid_to = case when u.state in ('replaced', 'withdrawn') then ${instant(stamp)} else v.valid_to end
    from ${recordset(changes, columns)} where v.ctid = u.address`.execute(tx);
}
