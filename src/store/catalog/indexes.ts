// The indexes that serve users' queries on a dataset's views. Storing and settling use none of them.
import { sql } from 'kysely';
import pg from 'pg';
import type { Field } from '../../config/dataset.js';
import { hashOf } from '../../core/hash.js';
import type { Db } from '../db/database.js';
import { type Catalog, versionsName, versionsOf } from './catalog.js';
import { fieldValue } from './field-columns.js';

/** A smaller table is read whole just as quickly. */
const FEWEST_ROWS = 200;

export type FieldLists = readonly (readonly string[])[];

export interface QueryIndex {
  /** Ends in a hash of the definition. */
  readonly name: string;
  readonly fields: readonly string[];
}

export interface PlannedIndex extends QueryIndex {
  readonly method: 'spgist' | 'btree';
  readonly definition: string;
}

/** The first field is the one that records are looked up by. Further texts are needed only where nothing else narrows. */
function keyFieldsToIndex(key: readonly string[], times: readonly string[], fitsBtree: (name: string) => boolean) {
  const rest = key.filter((name) => !times.includes(name));
  if (rest.length < key.length) return rest.slice(0, 1);
  return key.slice(1).some(fitsBtree) ? key.filter((name, place) => place === 0 || fitsBtree(name)) : key;
}

/**
 * A B-tree entry holds 2,704 bytes, and a longer text would stop the run that brings it. So each text field gets an
 * SP-GiST index, which takes any length, and the other fields of a list share a B-tree. JSON fields get none.
 */
export function planIndexes({ id, identity }: Catalog, lists: FieldLists): PlannedIndex[] {
  const fields: readonly Field[] = identity.fields;
  const typeOf = (name: string) => fields.find((field) => field.name === name)?.type ?? 'text';
  const isText = (name: string) => typeOf(name) === 'text';
  const times = Object.values(identity.sources).flatMap(({ time }) => time ?? []);
  const timeColumns = times.filter((name) => fields.some((field) => field.name === name));
  const key = keyFieldsToIndex(identity.key, timeColumns, (name) => !isText(name) && typeOf(name) !== 'json');
  const parts = [...timeColumns.map((name) => [name]), key, ...lists].flatMap((list) => [
    list.filter((name) => !isText(name) && typeOf(name) !== 'json'),
    ...list.filter(isText).map((name) => [name]),
  ]);
  const planned = parts.flatMap((names): PlannedIndex[] => {
    if (names.length === 0) return [];
    const values = names.map((name) => `(${fieldValue(fields, name, '', true)})`);
    const method = names.some(isText) ? 'spgist' : 'btree';
    const definition = `using ${method} (${values.join(', ')})`;
    return [{ name: `query_${id}_${hashOf(definition).slice(0, 16)}`, fields: names, method, definition }];
  });
  return [...new Map(planned.map((index) => [index.name, index])).values()];
}

/** Each index names its fields in its comment, so that work without a config can keep it. */
export async function readIndexes(db: Db, catalog: Catalog): Promise<QueryIndex[]> {
  const { rows } = await sql<{ name: string; fields: string | null }>`
    select c.relname as name, obj_description(c.oid, 'pg_class') as fields
    from pg_index i join pg_class c on c.oid = i.indexrelid
    where i.indrelid = ${versionsName(catalog)}::regclass and c.relname ~ '^query_[0-9]+_[0-9a-f]{16}$'`.execute(db);
  return rows.map(({ name, fields }) => ({ name, fields: JSON.parse(fields ?? '[]') }));
}

export async function isWorthIndexing(db: Db, catalog: Catalog): Promise<boolean> {
  const { rows } = await sql`select from ${versionsOf(catalog)} offset ${sql.lit(FEWEST_ROWS)} limit 1`.execute(db);
  return rows.length > 0;
}

export const lacking = <T extends QueryIndex>(indexes: readonly T[], others: readonly QueryIndex[]): T[] =>
  indexes.filter(({ name }) => !others.some((other) => other.name === name));

export async function dropIndex(tx: Db, { name }: QueryIndex): Promise<void> {
  await sql`drop index ${sql.id('backfill_store', name)}`.execute(tx);
}

export async function createIndex(tx: Db, catalog: Catalog, { name, fields, definition }: PlannedIndex): Promise<void> {
  await sql`
    create index if not exists ${sql.id(name)} on ${versionsOf(catalog)} ${sql.raw(definition)};
    comment on index ${sql.id('backfill_store', name)} is ${sql.raw(pg.escapeLiteral(JSON.stringify(fields)))}`.execute(
    tx,
  );
}

/** Without statistics, the planner takes every condition for a rare one. A small sample is enough. */
export async function analyse(tx: Db, catalog: Catalog): Promise<void> {
  await sql`set local default_statistics_target = 20; analyze ${versionsOf(catalog)}`.execute(tx);
}

/** Whether the table has grown by a fifth since its statistics were gathered. */
export async function hasOutgrownStatistics(db: Db, catalog: Catalog): Promise<boolean> {
  const { rows } = await sql`
    select from pg_class where oid = ${versionsName(catalog)}::regclass
      and pg_relation_size(oid) > 1.2 * relpages * current_setting('block_size')::int`.execute(db);
  return rows.length > 0;
}
