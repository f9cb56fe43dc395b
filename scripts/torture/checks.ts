// What must hold of a database. These read the tables with SQL of their own, and trust no code of backfill's.
import type { Query } from './databases.js';
import { type Item, type Source, textOf } from './source.js';

function expectNone(list: string[], what: string) {
  if (list.length > 0) throw new Error(`${list.length} ${what}, such as: ${list.slice(0, 3).join('; ')}`);
}

function repeated(values: string[]) {
  const seen = new Set();
  return values.filter((value) => seen.has(value) || !seen.add(value));
}

async function readVersions(query: Query) {
  const rows = await query<{ raw: string; state: string }>(
    'select raw, state, record_id::text, valid_from is not null as shown from backfill_store.versions',
  );
  return rows.map(({ raw, ...rest }) => ({ ...rest, id: JSON.parse(raw).id, text: textOf(JSON.parse(raw)) }));
}

/**
 * Every complete window has the rows that the source served then and still serves, and no row is there twice.
 * `generations` maps each answer to the generation of the source that gave it, and is added to here.
 * Gives how far the run had come.
 */
export async function checkWindows(query: Query, source: Source, generations: Map<number, number>) {
  const [schema] = await query<{ migrated: boolean }>(`select to_regclass('backfill.windows') is not null as migrated`);
  if (!schema?.migrated) return 'before the migration was committed';
  if ((await query('select from backfill_store.datasets')).length === 0) return 'before the dataset was registered';
  const windows = await query<{ answer: number; outcome: string; first: string; last: string }>(`
    select answer, outcome, to_char(window_start at time zone 'UTC', 'YYYY-MM-DD') as first,
      to_char((window_end - interval '1 millisecond') at time zone 'UTC', 'YYYY-MM-DD') as last
    from backfill.windows`);
  for (const { answer } of windows) if (!generations.has(answer)) generations.set(answer, source.generation);
  const versions = await readVersions(query);
  const texts = versions.map(({ text }) => text);
  const held = new Set(versions.filter(({ state }) => /^(current|waiting)$/.test(state)).map(({ text }) => text));
  for (const { answer, first, last } of windows.filter(({ outcome }) => outcome === 'complete')) {
    const generation = generations.get(answer) ?? source.generation;
    const due = source.records.filter(({ day, since }) => first <= day && day <= last && since <= generation);
    const lacking = due.map(textOf).filter((text) => !held.has(text));
    expectNone(lacking, `rows are missing from the complete window ${first} to ${last}`);
  }
  expectNone(repeated(texts), 'rows are stored twice');
  const invented = texts.filter((text) => !source.everServed.has(text));
  expectNone(invented, 'rows were never served');
  if (windows.length === 0) return 'before the first answer was stored';
  return versions.some(({ state }) => state === 'waiting') ? 'with rows waiting to be settled' : 'with no row waiting';
}

/** The current records are exactly the source's, and nothing is left to settle. */
export async function checkRecords(query: Query, source: Source) {
  const stored = (await query<Item>('select id::int, day::text, amount::int from backfill.items')).map(textOf);
  const served = source.records.map(textOf);
  const [isStored, isServed] = [new Set(stored), new Set(served)];
  const [lost, stale] = [served.filter((text) => !isStored.has(text)), stored.filter((text) => !isServed.has(text))];
  expectNone(lost, 'records are lost');
  expectNone(stale, 'records are current, but no longer served');
  const versions = await readVersions(query);
  expectNone(repeated(versions.map(({ text }) => text)), 'rows are stored twice');
  const waiting = versions.filter(({ state }) => state === 'waiting').map(({ text }) => text);
  expectNone(waiting, 'rows still wait');
}
