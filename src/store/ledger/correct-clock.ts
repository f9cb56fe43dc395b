// Takes back what a run under a clock that was ahead has written about time.

import { sql } from 'kysely';
import type { Warning } from '../../core/events.js';
import { CLOCK_TOLERANCE, clockWarning, lastTrueTime, movedStampsStart } from '../../history/clock-check.js';
import { versionsName, versionsOf } from '../catalog/catalog.js';
import { instant, millis } from '../db/sql-values.js';
import { type DatasetWrite, planFreely } from '../db/transaction.js';
import { forgetFolds } from './folds.js';
import { readRuns } from './runs.js';

/** Every column that holds one of the dataset's stamps, by table. */
const stampColumns = ({ catalog }: DatasetWrite): [table: string, columns: string[]][] => [
  ['backfill_store.runs', ['started_at']],
  ['backfill_store.answers', ['asked_after', 'stored_at', 'judged_at']],
  ['backfill_store.ledger', ['judged_at']],
  ['backfill_store.watch_positions', ['stamp']],
  [versionsName(catalog), ['seen_at', 'gone_at', 'valid_from', 'valid_to', 'first_seen']],
];

/** What was asked for under the wrong clock covers nothing after `lastTrue`. */
async function clipSpans({ tx, catalog }: DatasetWrite, now: number, lastTrue: number): Promise<void> {
  const [limit, end] = [instant(now + CLOCK_TOLERANCE), instant(lastTrue)];
  const own = sql`dataset = ${catalog.id}`;
  const wrong = sql`${own} and answer in (select id from backfill_store.answers where ${own} and asked_at > ${limit})`;
  const statements = [
    sql`delete from backfill_store.ledger where ${wrong} and window_start >= ${end}`,
    sql`update backfill_store.ledger set window_end = ${end} where ${wrong} and window_end > ${end}`,
    // The rows of a window may be of any time up to now, so its answer keeps that much of it.
    sql`update backfill_store.answers set asked_at = ${end},
          asked_start = case when asked_start > ${end} then ${end} else asked_start end,
          asked_end = case when asked_end > ${instant(now)} then ${instant(now)} else asked_end end
        where ${own} and asked_at > ${limit}`,
    sql`update backfill_store.runs set ended_at = ${instant(now)} where ${own} and ended_at > ${limit}`,
    sql`update backfill_store.runs set asked_end = ${instant(now)},
          asked_start = case when asked_start > ${instant(now)} then ${instant(now)} else asked_start end
        where ${own} and asked_end > ${limit}`,
  ];
  for (const statement of statements) await statement.execute(tx);
}

/** Gives the dataset's new latest stamp. */
async function moveStamps(write: DatasetWrite, now: number): Promise<number> {
  const { tx, catalog } = write;
  const limit = instant(now + CLOCK_TOLERANCE);
  const tables = stampColumns(write).map(([table, columns]) => ({
    table: sql.table(table),
    columns: columns.map((column) => sql.ref(column)),
  }));
  const selects = tables.map(
    ({ table, columns }) => sql`select unnest(array[${sql.join(columns)}]) from ${table} where dataset = ${catalog.id}`,
  );
  await sql`create temporary table stamps (old timestamptz primary key, place bigint) on commit drop`.execute(tx);
  await sql`
    insert into stamps select old, count(*) filter (where old > ${limit}) over (order by old)
    from (${sql.join(selects, sql` union `)}) each (old) where old is not null`.execute(tx);
  const { rows } = await sql<{ count: number; kept: number | null }>`
    select coalesce(max(place), 0)::float8 as count, max(${millis('old')}) filter (where place = 0) as kept
    from stamps`.execute(tx);
  const { count = 0, kept = null } = rows[0] ?? {};
  const start = movedStampsStart(now, count, kept);
  for (const { table, columns } of tables) {
    const moves = columns.map(
      (column) => sql`${column} = case when ${column} > ${limit} then (
        select ${instant(start)} + place * interval '1 millisecond' from stamps where old = ${column}) else ${column} end`,
    );
    await sql`
      update ${table} set ${sql.join(moves)}
      where dataset = ${catalog.id} and greatest(${sql.join(columns)}) > ${limit}`.execute(tx);
  }
  return start + count;
}

/** Gives a warning if it moved stamps. Nothing else may be written in this transaction, whose own stamp is wrong. */
export async function correctClock(write: DatasetWrite, now: number, isTrusted: boolean): Promise<Warning | undefined> {
  const { tx, catalog, stamp } = write;
  const { rows } = await sql<{ time: number | null }>`
    select max((
      select ${millis('at')} from ${versionsOf(catalog)}
      where gone_at is null and source = s.id and at <= ${instant(stamp)} order by at desc limit 1)) as time
    from backfill_store.sources s where dataset = ${catalog.id}`.execute(tx);
  const runs = await readRuns(tx, catalog);
  const lastTrue = lastTrueTime({ now, stamp, runs, newestRow: rows[0]?.time ?? null, isTrusted });
  if (lastTrue === null) return undefined;
  const latest = await planFreely(tx, async () => {
    await forgetFolds(write);
    await clipSpans(write, now, lastTrue);
    return moveStamps(write, now);
  });
  await tx
    .updateTable('backfill_store.datasets')
    .set({ clock: instant(latest) })
    .where('id', '=', catalog.id)
    .execute();
  return clockWarning(stamp, lastTrue);
}
