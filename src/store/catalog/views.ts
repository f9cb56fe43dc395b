import { type RawBuilder, sql } from 'kysely';
import pg from 'pg';
import type { Field } from '../../config/dataset.js';
import { CannotRunError } from '../../core/errors.js';
import type { Db } from '../db/database.js';
import { versionsOf } from './catalog.js';

const SQL_TYPES = {
  text: 'text',
  number: 'numeric',
  date: 'date',
  timestamp: 'timestamptz',
  boolean: 'boolean',
  json: 'jsonb',
};

/** The record of the row `v`, as users see it. */
export const RECORD = `case when v.detail is null then coalesce(v.mapped, v.raw)::jsonb
  else coalesce(v.mapped, v.raw)::jsonb || v.detail::jsonb end`;

/** How many equal rows the row `v` stands for: the most that any of its streams serves. */
export const COPIES = `case when v.copies is null then 1 else (
  select coalesce(max(value::int), 1) from jsonb_each_text(v.copies) where key::int = any(v.streams)) end`;

const SHARED_COLUMNS = {
  _record_id: 'v.record_id',
  _source: '(select s.name from backfill_store.sources s where (s.dataset, s.id) = (v.dataset, v.source))',
  _first_seen: 'v.first_seen',
  _partitions: `array(select t.partition from backfill_store.streams t
    where t.dataset = v.dataset and t.id = any(v.streams) and t.partition is not null order by t.partition collate "C")`,
  _raw: RECORD,
};

// A view that users have built on can gain columns only at its end.
const LAST_COLUMNS = { _unreadable: 'v.unreadable::jsonb', _copies: COPIES };

const CURRENT_COLUMNS = { ...SHARED_COLUMNS, ...LAST_COLUMNS };

const HISTORY_COLUMNS = {
  ...SHARED_COLUMNS,
  _valid_from: 'v.valid_from',
  _valid_to: 'v.valid_to',
  _change: 'v.change',
  _state: 'v.state',
  ...LAST_COLUMNS,
};

/** A field that has the name of one of the views' own columns gets a trailing `_`. */
export function columnName(name: string, fields: readonly Pick<Field, 'name'>[]): string {
  if (!Object.hasOwn(HISTORY_COLUMNS, name)) return name;
  let free = `${name}_`;
  while (fields.some((field) => field.name === free)) free += '_';
  return free;
}

const columnValue = ({ name, type }: Field, index: number): RawBuilder<unknown> =>
  type ? sql.raw(`v.typed[${index + 1}]::${SQL_TYPES[type]}`) : sql`(${sql.raw(RECORD)}) ->> ${sql.lit(name)}`;

/** Fails if a user has built on the views, so that nothing of theirs is dropped. */
export async function dropViews(tx: Db, name: string): Promise<void> {
  try {
    await sql`drop view if exists ${sql.id('backfill', name)}, ${sql.id('backfill', `${name}_history`)}`.execute(tx);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || error.code !== '2BP01') throw error;
    throw new CannotRunError(
      `The views of ${name} have to go, but ${error.detail?.replaceAll('\n', '; ')}. Drop what depends on them, and try again.`,
    );
  }
}

export async function createViews(tx: Db, id: number, name: string, fields: readonly Field[]): Promise<void> {
  const create = (view: string, own: Record<string, string>, shown: RawBuilder<boolean>) => {
    const columns = [
      ...fields.map((field, index) => sql`${columnValue(field, index)} as ${sql.id(columnName(field.name, fields))}`),
      ...Object.entries(own).map(([column, value]) => sql.raw(`${value} as ${column}`)),
    ];
    return sql`
      create or replace view ${sql.id('backfill', view)} as
      select ${sql.join(columns)} from ${versionsOf({ id })} v where ${shown}`.execute(tx);
  };
  await create(name, CURRENT_COLUMNS, sql`v.state = 'current'`);
  await create(`${name}_history`, HISTORY_COLUMNS, sql`v.valid_from is not null`);
}

/** Where the columns stay as they are, so do the views, with their grants and all that depends on them. */
export async function updateViews(tx: Db, id: number, name: string, was: readonly Field[], fields: readonly Field[]) {
  const columnsOf = (list: readonly Field[]) => JSON.stringify(list.map((field) => [field.name, field.type]));
  if (columnsOf(was) === columnsOf(fields)) return;
  await dropViews(tx, name);
  await createViews(tx, id, name, fields);
}
