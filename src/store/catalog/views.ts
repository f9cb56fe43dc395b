import { sql } from 'kysely';
import pg from 'pg';
import type { Field } from '../../config/dataset.js';
import { CannotRunError } from '../../core/errors.js';
import type { Db } from '../db/database.js';
import { type Catalog, lockedCatalog, versionsOf } from './catalog.js';
import { fieldValue, recordIn, SQL_TYPES } from './field-columns.js';
import type { Identity } from './identity.js';
import {
  analyse,
  createIndex,
  dropIndex,
  type FieldLists,
  isWorthIndexing,
  lacking,
  type PlannedIndex,
  planIndexes,
  readIndexes,
} from './indexes.js';

/** The record of the row `v`, as users see it. */
export const RECORD = recordIn('v.');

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

/** The names under `partitions` that are not under `fields`. Records hold their partition's values under them. */
const partitionColumns = ({ sources, fields }: Identity): string[] =>
  [...new Set(Object.values(sources).flatMap(({ partitionNames }) => partitionNames ?? []))].filter(
    (name) => !fields.some((field) => field.name === name),
  );

interface ViewColumn {
  readonly name: string;
  readonly value: string;
  /** Absent for the views' own columns, whose types never change. */
  readonly type?: string;
}

function viewColumns(identity: Identity, own: Record<string, string>, indexed: readonly string[]): ViewColumn[] {
  const { fields } = identity;
  return [
    ...fields.map(({ name, type = 'text' }) => ({
      name: columnName(name, fields),
      value: fieldValue(fields, name, 'v.', indexed.includes(name)),
      type: SQL_TYPES[type],
    })),
    ...Object.entries(own).map(([name, value]) => ({ name, value })),
    ...partitionColumns(identity).map((name) => ({
      name: columnName(name, fields),
      value: fieldValue(fields, name, 'v.', false),
      type: 'text',
    })),
  ];
}

/** Empty if there is no such view. */
async function presentColumns(tx: Db, view: string) {
  const { rows } = await sql<{ name: string; type: string }>`
    select attname as name, format_type(atttypid, null) as type from pg_attribute
    where attrelid = to_regclass(format('backfill.%I', ${view}::text)) and attnum > 0 order by attnum`.execute(tx);
  return rows;
}

/** The statements that give the view's grants back. */
async function grantsOn(tx: Db, view: string): Promise<string[]> {
  const { rows } = await sql<{ statement: string }>`
    select format('grant %s on backfill.%I to %s%s', a.privilege_type, c.relname,
      case a.grantee when 0 then 'public' else a.grantee::regrole::text end,
      case when a.is_grantable then ' with grant option' end) as statement
    from pg_class c, aclexplode(c.relacl) a
    where c.oid = to_regclass(format('backfill.%I', ${view}::text))`.execute(tx);
  return rows.map(({ statement }) => statement);
}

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

/**
 * Makes the views, drops the indexes that they do not read, and gives those that are yet to be built. `lists` has the
 * fields to index beside the time and the key, by default those that are indexed already. Columns keep their places and new
 * ones come last, so that what users have built on a view stays. Only a column that goes or changes its type makes the
 * views be dropped first.
 */
export async function defineViews(tx: Db, catalog: Catalog, name: string, lists?: FieldLists): Promise<PlannedIndex[]> {
  const present = await readIndexes(tx, catalog);
  const wanted = (await isWorthIndexing(tx, catalog))
    ? planIndexes(catalog, lists ?? present.map(({ fields }) => fields))
    : [];
  const indexed = wanted.flatMap(({ fields }) => fields);
  const describe = async (view: string, own: Record<string, string>, shown: string) => {
    const [columns, before] = [viewColumns(catalog.identity, own, indexed), await presentColumns(tx, view)];
    const kept = before.flatMap((was) =>
      columns.filter(({ name, type = was.type }) => name === was.name && type === was.type),
    );
    return { view, shown, columns, kept, canReplace: kept.length === before.length };
  };
  const views = [
    await describe(name, CURRENT_COLUMNS, `v.state = 'current'`),
    await describe(`${name}_history`, HISTORY_COLUMNS, 'v.valid_from is not null'),
  ];
  const canReplace = views.every((each) => each.canReplace);
  const grants: string[] = [];
  if (!canReplace) {
    for (const { view } of views) grants.push(...(await grantsOn(tx, view)));
    await dropViews(tx, name);
  }
  for (const { view, shown, columns, kept } of views) {
    const ordered = canReplace ? [...new Set([...kept, ...columns])] : columns;
    await sql`
      create or replace view ${sql.id('backfill', view)} as
      select ${sql.join(ordered.map(({ name, value }) => sql`${sql.raw(value)} as ${sql.id(name)}`))}
      from ${versionsOf(catalog)} v where ${sql.raw(shown)}`.execute(tx);
  }
  for (const grant of grants) await sql.raw(grant).execute(tx);
  // The views come first, because a reader locks a view before its table.
  for (const index of lacking(present, wanted)) await dropIndex(tx, index);
  return lacking(wanted, present);
}

async function defineViewsAndIndexes(tx: Db, catalog: Catalog, name: string): Promise<void> {
  const unbuilt = await defineViews(tx, catalog, name);
  for (const index of unbuilt) await createIndex(tx, catalog, index);
  if (unbuilt.length > 0) await analyse(tx, catalog);
}

async function catalogWith(tx: Db, name: string, fields: readonly Field[]): Promise<Catalog> {
  const catalog = await lockedCatalog(tx, name);
  return { ...catalog, identity: { ...catalog.identity, fields } };
}

export async function createViews(tx: Db, name: string, fields: readonly Field[]): Promise<void> {
  await defineViewsAndIndexes(tx, await catalogWith(tx, name, fields), name);
}

/** Leaves the views alone where their columns stay as they are, since replacing one waits for its readers. */
export async function updateViews(tx: Db, name: string, was: readonly Field[], fields: readonly Field[]) {
  const catalog = await catalogWith(tx, name, fields);
  const typing = (list: readonly Field[]) => JSON.stringify(list.map((field) => [field.name, field.type]));
  const names = (columns: readonly { name: string }[]) => JSON.stringify(columns.map((each) => each.name).sort());
  const wanted = viewColumns(catalog.identity, CURRENT_COLUMNS, []);
  if (typing(was) === typing(fields) && names(await presentColumns(tx, name)) === names(wanted)) return;
  await defineViewsAndIndexes(tx, catalog, name);
}
