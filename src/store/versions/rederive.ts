import { sql } from 'kysely';
import type { DatasetConfig } from '../../config/dataset.js';
import { unpackTexts } from '../../core/packed-texts.js';
import { redactJson } from '../../records/credentials.js';
import { versionsOf } from '../catalog/catalog.js';
import { LENIENT_CASTS } from '../catalog/field-columns.js';
import { hex, instant, recordset } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { createRowMakers } from './row-makers.js';

interface StoredContent {
  readonly id: string;
  readonly stream: number;
  readonly key_hash: string;
  readonly row_hash: string;
  readonly deleted: boolean;
  readonly raw: string;
  readonly detail: string | null;
}

const BATCH = 2000;

/**
 * Makes every stored row again under the present config, into the temporary table `rederived`.
 * Its `raw` and `detail` are null unless a credential was taken out of them.
 * With `stopAtChange`, gives false at the first row whose identity comes out otherwise.
 */
export async function rederive(
  { tx, catalog }: DatasetWrite,
  dataset: DatasetConfig,
  stopAtChange: boolean,
): Promise<boolean> {
  const makerOf = createRowMakers(dataset, catalog);
  const redacted = (json: string | null) => {
    const text = json && redactJson(json, dataset.redactCredentials);
    return text === json ? null : text;
  };
  await sql`
    ${sql.raw(LENIENT_CASTS)};
    create temporary table rederived (
      id bigint, key_hash uuid, row_hash uuid, at timestamptz, deleted boolean, typed text[], mapped text,
      unreadable text, raw text, detail text
    ) on commit drop;
    declare stored_rows no scroll cursor for
    select id, streams[1] as stream, ${hex('key_hash')} as key_hash, ${hex('row_hash')} as row_hash, deleted, raw, detail
    from ${versionsOf(catalog)}`.execute(tx);
  for (;;) {
    const { rows } = await sql<StoredContent>`fetch ${sql.lit(BATCH)} from stored_rows`.execute(tx);
    if (rows.length === 0) break;
    const made = [];
    for (const stored of rows) {
      const { keyHash, rowHash, at, deleted, typed, mapped, unreadable } = makerOf(stored.stream).fromRaw(
        stored.raw,
        stored.detail,
      );
      const same = keyHash === stored.key_hash && rowHash === stored.row_hash && deleted === stored.deleted;
      if (stopAtChange && !same) return false;
      const texts = { mapped, unreadable, raw: redacted(stored.raw), detail: redacted(stored.detail) };
      made.push({
        id: stored.id,
        key_hash: keyHash,
        row_hash: rowHash,
        at,
        deleted,
        typed: unpackTexts(typed),
        ...texts,
      });
    }
    await sql`
      insert into rederived select id, key_hash, row_hash, to_timestamp(at / 1000), deleted, typed, mapped, unreadable, raw, detail
      from ${recordset(made, 'id bigint, key_hash uuid, row_hash uuid, at float8, deleted bool, typed text[], mapped text, unreadable text, raw text, detail text')}
    `.execute(tx);
  }
  await sql`close stored_rows; analyze rederived`.execute(tx);
  return true;
}

/** Whether any row of `rederived` has another identity than the stored one. */
export async function changesHashes({ tx, catalog }: DatasetWrite): Promise<boolean> {
  // Under `limit 1`, Postgres expects an early match and joins every row with every other. A count gets a hash join.
  const { rows } = await sql`
    select from ${versionsOf(catalog)} v join rederived r using (id)
    where (v.key_hash, v.row_hash, v.deleted) <> (r.key_hash, r.row_hash, r.deleted) having count(*) > 0`.execute(tx);
  return rows.length > 0;
}

/** Takes over from `rederived` what is no part of a row's identity. */
export async function retype({ tx, catalog }: DatasetWrite): Promise<void> {
  await sql`
    update ${versionsOf(catalog)} v set at = r.at, typed = r.typed, mapped = r.mapped, unreadable = r.unreadable,
      raw = coalesce(r.raw, v.raw), detail = coalesce(r.detail, v.detail)
    from rederived r
    where r.id = v.id and (coalesce(r.raw, r.detail) is not null
      or (v.at, v.typed, v.mapped, v.unreadable) is distinct from (r.at, r.typed, r.mapped, r.unreadable))`.execute(tx);
}

/** Served rows that are out of view wait again. One that has been shown keeps its past, and waits as a new version. */
export async function reopenServedRows({ tx, catalog, stamp }: DatasetWrite): Promise<void> {
  const versions = versionsOf(catalog);
  await sql`update ${versions} set state = 'waiting' where gone_at is null and state = 'hidden'`.execute(tx);
  await sql`
    with closed as (
      update ${versions} set gone_at = ${instant(stamp)}
      where gone_at is null and state in ('replaced', 'withdrawn') returning *
    ), reopened as (
      insert into ${versions}
        (dataset, source, id, key_hash, row_hash, at, seen_at, answer, deleted, state, streams, typed, raw, mapped, detail,
          unreadable, inherited, copies)
      select dataset, source,
        (select last_version_id from backfill_store.datasets where id = ${catalog.id}) + row_number() over (order by id),
        key_hash, row_hash, at, seen_at, answer, deleted, 'waiting', streams, typed, raw, mapped, detail, unreadable,
        inherited, copies
      from closed returning 1
    )
    update backfill_store.datasets set last_version_id = last_version_id + (select count(*) from reopened)
    where id = ${catalog.id}`.execute(tx);
}

/** The key fields that have a value in no row of `rederived`, where it has rows. */
export async function findEmptyKeyFields({ tx }: DatasetWrite, { key, fields }: DatasetConfig): Promise<string[]> {
  const empty: string[] = [];
  for (const name of key.filter((each) => !fields.some((field) => field.name === each && field.optional))) {
    const place = fields.findIndex((field) => field.name === name) + 1;
    const { rows } = await sql`
      select where exists (select from rederived)
        and not exists (select from rederived where typed[${sql.lit(place)}] is not null)`.execute(tx);
    if (rows.length > 0) empty.push(name);
  }
  return empty;
}
