// The parts that time updates: of many partitions, and after a long life.
import assert from 'node:assert/strict';
import { connect } from './connect.js';
import { DAY } from './filings.js';
import { dayAt, FIRST_PRICE, LOADED_ON, LOOKBACK_DAYS, marketConfig } from './market.js';
import type { Note, Setup } from './parts.js';
import { compiled, timed, withSource } from './processes.js';
import { withProject } from './projects.js';

const HOUR = DAY / 24;
const LOADED_AT = Date.parse(LOADED_ON) + DAY / 2;
/** Monday to Friday each bring one new price a symbol. */
const WEEKDAYS = [1, 2, 3, 6, 7, 8, 9, 10];

const updatesOf = (symbols: (setup: Setup) => number, name: string) => (setup: Setup, note: Note) =>
  withSource(0, 0, async (source) => {
    const count = symbols(setup);
    for (const [kind, server] of setup.databases) {
      await withProject(server, marketConfig(source, count), async (project) => {
        await project.run(['--from', FIRST_PRICE], LOADED_AT);
        let before = LOADED_AT;
        for (const now of WEEKDAYS.slice(0, setup.rounds).map((days) => LOADED_AT + days * DAY)) {
          const update = await project.run([], now);
          assert.equal(update.json.records.new, count, 'new prices of an update');
          note(`${kind}: update, ${name}`, update);
          const window = [dayAt(before - LOOKBACK_DAYS * DAY), dayAt(now)];
          note(`${kind}: fetch each, ${name}`, await timed([compiled('fetch-each'), source, `${count}`, ...window]));
          before = now;
        }
      });
    }
  });

export const partitions = updatesOf(({ symbols }) => symbols, 'partitions');
export const manyPartitions = updatesOf(({ symbols }) => 10 * symbols, 'ten times the partitions');

/** Copies the rows of the latest run `count` times, each an hour after the last, as if cron had run it. */
async function repeatLatestRun(location: string, count: number) {
  const hours = (...columns: string[]) => columns.map((name) => `'${name}', t.${name} + n * interval '1 hour'`).join();
  const db = await connect(location);
  const [latest] = await db.query<{ run: number; ids: number }>(
    'select last_run as run, last_id - last_run + 1 as ids from backfill_store.datasets',
  );
  const { run, ids } = latest as { run: number; ids: number };
  const shift = (...columns: string[]) => columns.map((name) => `'${name}', t.${name} + n * ${ids}`).join();
  const copy = (table: string, where: string, changes: string) =>
    db.query(`insert into backfill_store.${table}
      select (jsonb_populate_record(t, jsonb_build_object(${changes}))).*
      from backfill_store.${table} t, generate_series(1, ${count}) n where ${where}`);
  // Windows start on whole days, and each ends when its run began.
  const days = (name: string) => `'${name}', t.${name} + (n + 13) / 24 * interval '24 hours'`;
  await copy('runs', `id = ${run}`, `${shift('id')}, ${hours('asked_end', 'started_at', 'ended_at')}`);
  const times = hours('asked_end', 'asked_at', 'asked_after', 'stored_at', 'judged_at');
  await copy('answers', `run = ${run}`, `${shift('id', 'run')}, ${days('asked_start')}, ${times}`);
  await copy(
    'ledger',
    `answer > ${run}`,
    `${shift('answer')}, ${days('window_start')}, ${hours('window_end', 'judged_at')}`,
  );
  await db.query(`update backfill_store.datasets set last_id = last_id + ${count * ids},
    last_run = last_run + ${count * ids}, clock = clock + ${count} * interval '1 hour'`);
  await db.query('analyze');
  await db.close();
}

/** Both lives end at the same hour with the same records, so they differ only in how many updates they have had. */
export const life = ({ databases, rounds }: Setup, note: Note) =>
  withSource(0, 0, async (source) => {
    const end = LOADED_AT + 10_000 * HOUR;
    for (const [kind, server] of databases) {
      for (const updates of [10, 10_000]) {
        await withProject(server, marketConfig(source, 1), async (project) => {
          const start = end - updates * HOUR;
          await project.run(['--from', FIRST_PRICE], start);
          await project.run([], start + HOUR);
          await repeatLatestRun(project.bare, updates - 3);
          // The copies brought no records. This fetches them, and folds the ledger as each update would have.
          await project.run(['--from', FIRST_PRICE, '--refetch'], end - HOUR);
          await project.run([], end);
          for (let round = 1; round <= rounds + 2; round++)
            note(`${kind}: update after ${updates}`, await project.run([], end + round * HOUR));
        });
      }
    }
  });
