// Applies a `redact` that is new, or wider than it was, to what is stored already.

import { sql } from 'kysely';
import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { backfill, phrase } from '../../core/command-line.js';
import { UsageError } from '../../core/errors.js';
import { parseJson } from '../../records/parse-json.js';
import { below, keyedHash, Redaction } from '../../records/redaction.js';
import { entryOfRaw } from '../../records/row-maker.js';
import type { Fields } from '../../records/value.js';
import { storableJson, stringifyJson } from '../../records/write-json.js';
import { findSource, versionsOf } from '../catalog/catalog.js';
import { recordset } from '../db/sql-values.js';
import { type DatasetWrite, planFreely } from '../db/transaction.js';
import { WITH_STREAM } from '../ledger/answer-joins.js';
import { forgetFolds } from '../ledger/folds.js';
import { findRegrouped, regroup } from './rebuild.js';
import { rederive } from './rederive.js';

/** What `sources.redaction` holds. */
interface StoredRedaction {
  /** The paths that are redacted in every stored row. */
  readonly drop: readonly string[];
  readonly hash: readonly string[];
  /** The paths at which any stored row may have a hash. */
  readonly everHashed: readonly string[];
  /** Tells one key from another. */
  readonly keyCheck: string | null;
}

const NONE: StoredRedaction = { drop: [], hash: [], everHashed: [], keyCheck: null };
const BATCH = 2000;

const fieldsIn = (json: string) => parseJson(json, Infinity) as Fields;

function redactionFor(source: SourceConfig, { everHashed }: StoredRedaction): Redaction {
  const wasHashed = (path: string) => everHashed.some((old) => (below(old, path) ?? below(path, old)) !== null);
  const isHashed = (path: string, text: string) => wasHashed(path) && /^[0-9a-f]{64}$/.test(text);
  return new Redaction(source, isHashed);
}

async function redactVersions({ tx, catalog }: DatasetWrite, id: number, source: SourceConfig, was: StoredRedaction) {
  const versions = versionsOf(catalog);
  await sql`
    declare unredacted no scroll cursor for
    select ctid::text as address, raw, detail from ${versions} where source = ${sql.lit(id)}`.execute(tx);
  for (;;) {
    const { rows } = await sql<{ address: string; raw: string; detail: string | null }>`
      fetch ${sql.lit(BATCH)} from unredacted`.execute(tx);
    if (rows.length === 0) break;
    const redaction = redactionFor(source, was);
    const redacted = rows.map(({ address, raw, detail }) => ({
      address,
      raw: stringifyJson(redaction.ofEntry(entryOfRaw(raw)).raw()),
      detail: detail && storableJson(redaction.ofDetail(fieldsIn(detail))),
    }));
    await sql`
      update ${versions} v set raw = u.raw, detail = u.detail
      from ${recordset(redacted, 'address tid, raw text, detail text')} where v.ctid = u.address`.execute(tx);
  }
  await sql`close unredacted`.execute(tx);
}

/** Notifications that wait for their receiver hold records, and the reason for a failure may quote some. */
async function redactTexts({ tx, catalog }: DatasetWrite, id: number, source: SourceConfig, was: StoredRedaction) {
  const redaction = redactionFor(source, was);
  const map = { ...source.map, ...source.detail?.map };
  const { rows } = await sql<{ id: string; body: string }>`
    select id, body from backfill_store.outbox where dataset = ${catalog.id}`.execute(tx);
  for (const row of rows) {
    const body = fieldsIn(row.body);
    const records = (body.records as Fields[]).map(({ _unreadable, ...record }) =>
      record._source === source.name ? redaction.ofFields(record, map) : { ...record, _unreadable },
    );
    await sql`
      update backfill_store.outbox set body = ${stringifyJson({ ...body, records })}
      where dataset = ${catalog.id} and id = ${row.id}`.execute(tx);
  }
  await sql`
    update backfill_store.ledger l set evidence = regexp_replace(evidence, '(: | [(]?").*', '')
    where l.dataset = ${catalog.id} and outcome in ('failed', 'blocked', 'check') and ${id} = (
      select s.id from backfill_store.answers a ${WITH_STREAM} where (a.dataset, a.id) = (l.dataset, l.answer))`.execute(
    tx,
  );
  await forgetFolds({ tx, catalog });
  await sql`update backfill_store.runs set warnings = null where dataset = ${catalog.id} and warnings is not null`.execute(
    tx,
  );
}

async function redactSource(write: DatasetWrite, id: number, source: SourceConfig, was: StoredRedaction) {
  const { tx, catalog } = write;
  const { drop = [], hash = [], key } = source.redact ?? {};
  const keyCheck = hash.length > 0 && key ? keyedHash(String(key), 'key check') : was.keyCheck;
  const isWider = drop.some((path) => !was.drop.includes(path)) || hash.some((path) => !was.hash.includes(path));
  if (!isWider && keyCheck === was.keyCheck && drop.length === was.drop.length && hash.length === was.hash.length)
    return false;
  const any = await sql`select from ${versionsOf(catalog)} where source = ${id} limit 1`.execute(tx);
  const hasRows = any.rows.length > 0;
  if (hasRows && was.keyCheck !== null && keyCheck !== was.keyCheck) {
    throw new UsageError(
      phrase`${source.name}: \`redact.key\` is not the key that the stored hashes were made with, and they cannot be made again. Restore that key, or run ${backfill('drop')} and fetch the dataset again.`,
    );
  }
  if (isWider) {
    await redactVersions(write, id, source, was);
    await redactTexts(write, id, source, was);
  }
  const now: StoredRedaction = { drop, hash, everHashed: [...new Set([...was.everHashed, ...hash])], keyCheck };
  await sql`
    update backfill_store.sources set redaction = ${JSON.stringify(now)}::text::jsonb
    where dataset = ${catalog.id} and id = ${id}`.execute(tx);
  return isWider && hasRows;
}

/** Rewrites the raw records of all versions. Gives true if it did, and the rows must then be derived again. */
export async function redactRawRecords(write: DatasetWrite, dataset: DatasetConfig): Promise<boolean> {
  const { rows } = await sql<{ id: number; redaction: string | null }>`
    select id, redaction::text from backfill_store.sources where dataset = ${write.catalog.id}`.execute(write.tx);
  let isChanged = false;
  for (const source of dataset.sources) {
    const stored = rows.find(({ id }) => id === findSource(write.catalog, source.name)?.id);
    if (!stored) continue;
    const was: StoredRedaction = stored.redaction ? JSON.parse(stored.redaction) : NONE;
    if (await redactSource(write, stored.id, source, was)) isChanged = true;
  }
  return isChanged;
}

/** Redacts the stored rows in place, which makes no amendment. Where records would merge, that is left to `rekey`. */
export async function redactStored(write: DatasetWrite, dataset: DatasetConfig): Promise<boolean> {
  if (!(await redactRawRecords(write, dataset))) return false;
  await sql`drop table if exists pg_temp.rederived`.execute(write.tx);
  const merged = await planFreely(write.tx, async () => {
    await rederive(write, dataset, false);
    return findRegrouped(write, 'merge');
  });
  if (merged.count > 0) {
    throw new UsageError(
      phrase`The change to \`redact\` would merge records stored in ${dataset.name}, which still have the values. Run ${backfill('rekey')} to apply it (\`--dry-run\` shows what would merge), or undo the change.`,
    );
  }
  await regroup(write, dataset);
  return true;
}
