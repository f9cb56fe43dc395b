// Whether a source's stored records fit the config. One answer is too little to tell, and answers overlap.
import { type RawBuilder, sql } from 'kysely';
import type { DatasetConfig, Field, SourceConfig } from '../../config/dataset.js';
import type { Warning } from '../../core/events.js';
import type { Row } from '../../core/row.js';
import { classifyUnreadable } from '../../history/unreadable.js';
import { PathSearch } from '../../records/mapped-paths.js';
import { describeAmbiguity, refutingTexts } from '../../records/misfits.js';
import { type Catalog, type StoredSource, streamIdsOf, versionsOf } from '../catalog/catalog.js';
import { RECORD } from '../catalog/views.js';
import type { Db } from '../db/database.js';
import { type DatasetWrite, planFreely } from '../db/transaction.js';
import { describeUnreadableValues } from '../wording.js';
import { driftWarnings } from './drift.js';

export interface SourceFit {
  readonly source: StoredSource;
  readonly fit: StoredSource['fit'];
  readonly misfits: readonly string[];
  readonly warnings: readonly Warning[];
}

const MOST_TEXTS = 10_000;

/** The rows that one source serves, as `v`. */
interface Served {
  readonly tx: Db;
  readonly catalog: Catalog;
  readonly source: number;
  readonly rows: RawBuilder<unknown>;
}

/** The fields with unreadable values, and whether the run asked for any of those records. */
async function unreadableFields({ tx, catalog, source, rows }: Served, run: number) {
  const found = await sql<{ name: string; asked: boolean }>`
    with asked as materialized (
      select a.id, a.asked_start, a.asked_end from backfill_store.answers a
      where a.dataset = ${catalog.id} and a.run = ${run} and a.stream = any(${streamIdsOf(catalog, source)}::int[])),
    windows as materialized (select distinct asked_start, asked_end from asked)
    select jsonb_object_keys(unreadable::jsonb) as name, bool_or(v.answer in (select id from asked) or exists (
      select from windows a where a.asked_start is null or v.at >= a.asked_start and v.at < a.asked_end
    )) as asked
    from ${rows} and unreadable is not null group by 1`.execute(tx);
  return new Map(found.rows.map(({ name, asked }) => [name, asked]));
}

/** Among all the rows, and among those of the latest run that brought any. */
async function countValues({ tx, catalog, rows }: Served, field: Field, place: number) {
  const text = sql`(unreadable::jsonb ->> ${field.name}::text)`;
  const { rows: texts } = await sql<{ text: string }>`
    select ${text} as text from ${rows} and unreadable is not null and ${text} is not null
    group by 1 order by count(*) desc, 1 limit ${MOST_TEXTS}`.execute(tx);
  const { rows: runs } = await sql<{ readable: number; unreadable: number }>`
    select sum(readable)::float8 as readable, sum(unreadable)::float8 as unreadable
    from (
      select answer, count(typed[${sql.lit(place)}]) as readable, count(${text}) as unreadable from ${rows} group by answer
    ) counted, lateral (select run from backfill_store.answers where (dataset, id) = (${catalog.id}, counted.answer) offset 0) a
    group by rollup (a.run) order by a.run desc nulls first limit 2`.execute(tx);
  const [all, latest] = runs.map((counts) => ({ ...counts, texts: texts.map((row) => row.text) }));
  return all && latest ? { all, latest } : null;
}

/** As the source wrote them. A number can be read in two ways only if three digits follow its last mark. */
async function readableTexts({ tx, rows }: Served, field: Field, place: number): Promise<string[]> {
  const found = await sql<{ text: string }>`
    select distinct value #>> '{}' as text
    from (select (${sql.raw(RECORD)}) -> ${field.name}::text as value from ${rows} and typed[${sql.lit(place)}] is not null) served
    where (${field.type !== 'number'} or jsonb_typeof(value) = 'string' and value #>> '{}' ~ '[.,][0-9]{3}[^0-9]*$')
    limit ${MOST_TEXTS}`.execute(tx);
  return found.rows.map(({ text }) => text);
}

async function judgeValues(served: Served, dataset: DatasetConfig, run: number, hasFitted: boolean) {
  const misfits: string[] = [];
  /** By field: values that were readable once, so that the source has changed and the config is not at fault. */
  const unusable = new Map<string, string>();
  const notes: string[] = [];
  const unreadable = await unreadableFields(served, run);
  for (const [index, field] of dataset.fields.entries()) {
    const counts = unreadable.has(field.name) && (await countValues(served, field, index + 1));
    if (!counts) continue;
    const { all, latest } = counts;
    const refuting = refutingTexts(dataset, field, all.texts);
    const readable = refuting.length > 0 ? await readableTexts(served, field, index + 1) : [];
    const ambiguity = describeAmbiguity(dataset, field, refuting, readable);
    const values = classifyUnreadable(all, latest);
    if (ambiguity) misfits.push(ambiguity);
    else if (values.extent !== 'some' && hasFitted)
      unusable.set(field.name, `${describeUnreadableValues(dataset, field, values)}. The records are stored`);
    else if (values.extent !== 'some') misfits.push(describeUnreadableValues(dataset, field, values));
    else if (unreadable.get(field.name)) notes.push(describeUnreadableValues(dataset, field, values));
  }
  return { misfits, notes, unusable };
}

/** Reads only as many rows as it takes to meet every path. Null where the source has no rows yet. */
async function findAbsentPaths(
  { tx, rows }: Served,
  dataset: DatasetConfig,
  source: SourceConfig,
): Promise<string[] | null> {
  const search = new PathSearch(dataset, source);
  let seen = 0;
  await sql`declare mapped_rows no scroll cursor for select raw, mapped, detail from ${rows}`.execute(tx);
  do {
    const batch = await sql<Pick<Row, 'raw' | 'mapped' | 'detail'>>`fetch 200 from mapped_rows`.execute(tx);
    if (batch.rows.length === 0) break;
    seen += batch.rows.length;
    for (const row of batch.rows) if (!search.isDone) search.see(row);
  } while (!search.isDone);
  await sql`close mapped_rows`.execute(tx);
  return seen === 0 ? null : search.misfits();
}

async function checkSource(
  served: Served,
  dataset: DatasetConfig,
  source: SourceConfig,
  stored: StoredSource,
  run: number,
) {
  const hasFitted = stored.fit === 'fits';
  const absent = hasFitted ? [] : await findAbsentPaths(served, dataset, source);
  const any = await sql`select from ${served.rows} and unreadable is not null limit 1`.execute(served.tx);
  const values =
    any.rows.length > 0 ? await planFreely(served.tx, () => judgeValues(served, dataset, run, hasFitted)) : null;
  const named = (text: string) => dataset.redactCredentials(`${source.name}: ${text}`);
  const misfits = [...(absent ?? []), ...(values?.misfits ?? [])].map(named);
  const unusable = values?.unusable ?? new Map<string, string>();
  return {
    source: stored,
    fit: misfits.length > 0 ? 'stopped' : absent ? 'fits' : stored.fit,
    misfits,
    warnings: [
      ...(values?.notes ?? []).map((note) => ({ code: 'unreadable_value', message: named(note) })),
      ...[...unusable.values()].map((note) => ({ code: 'field_unusable', message: named(note) })),
      ...(hasFitted ? await driftWarnings(served, dataset, source, run, [...unusable.keys()]) : []),
    ],
  } satisfies SourceFit;
}

/** Looks at the sources that a run asked, and changes nothing. */
export async function checkFit(
  tx: Db,
  dataset: DatasetConfig,
  catalog: Catalog,
  run: number,
  names: readonly string[],
) {
  const fits: SourceFit[] = [];
  for (const stored of catalog.sources.filter(({ name }) => names.includes(name))) {
    const source = dataset.sources.find(({ name }) => name === stored.name);
    const rows = sql`${versionsOf(catalog)} v where gone_at is null and source = ${stored.id} and not deleted`;
    if (source) fits.push(await checkSource({ tx, catalog, source: stored.id, rows }, dataset, source, stored, run));
  }
  return fits;
}

export async function recordFit(
  { tx, catalog }: DatasetWrite,
  source: number,
  fit: StoredSource['fit'],
): Promise<void> {
  await tx
    .updateTable('backfill_store.sources')
    .set({ fit })
    .where('dataset', '=', catalog.id)
    .where('id', '=', source)
    .execute();
}
