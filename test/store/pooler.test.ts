import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/core/clock.js';
import { openDatabase } from '../../src/store/db/database.js';
import { takeSnapshot } from '../../src/store/queries/snapshot.js';
import { openJobQueue } from '../../src/store/queue/job-queue.js';
import { project } from '../support/cli.js';
import { configOf, sourceAt } from '../support/config.js';
import { hasPostgres, newLocation, openForTest, queryServer } from '../support/databases.js';
import { smallArchive } from '../support/small-archive.js';
import { bench, days, item, sorted } from '../support/store.js';
import { behindPooler, hasPgbouncer } from './servers.js';

/** A database whose own settings are not those that backfill needs. */
async function pooled(mode, size) {
  const direct = await newLocation('server');
  const settings = [`timezone = 'Pacific/Chatham'`, `datestyle = 'SQL, DMY'`, 'extra_float_digits = -10'];
  const alter = (setting) => `alter database ${new URL(direct).pathname.slice(1)} set ${setting}`;
  await queryServer(direct, settings.map(alter).join(';'));
  return behindPooler(direct, mode, size);
}

const several = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

describe.skipIf(!hasPostgres || !hasPgbouncer)('behind PgBouncer', () => {
  test.each([
    ['transaction', 2],
    ['session', 20],
  ])('in %s mode, several clients migrate, store and read their own snapshots', async (mode, size) => {
    const url = await pooled(mode, size);
    await several(4, async (client) => {
      const database = await openForTest(url);
      const served = Array.from({ length: 200 }, (_, id) => item(client * 1000 + id, id % 20));
      const b = bench(database, {}, `items_${client}`);
      await b.run(served, [days(0, 10), days(10, 20)]);
      expect(await b.current()).toEqual(sorted(served));

      const query = sql`select ${client}::int * 10000 + generate_series(0, 2999) as n`;
      const [, snapshot] = await takeSnapshot(database, undefined, async () => [null, query], {
        isReadAtOnce: client < 2,
      });
      for (const _pass of [1, 2]) {
        const seen = [];
        for await (const batch of snapshot.batches()) seen.push(...batch.map(({ n }) => n));
        expect(seen).toEqual(Array.from({ length: 3000 }, (_, n) => client * 10000 + n));
      }
      await snapshot.close();
    });
  });

  test('every statement has its settings, and none is left for other clients', async () => {
    const url = await pooled('transaction', 1);
    const database = await openForTest(url);
    await bench(database).run([item(1, 3)]);
    await (await takeSnapshot(database, undefined, async () => [null, sql`select 1`]))[1].close();
    const left = `select current_setting('jit') = (select reset_val from pg_settings where name = 'jit') as "isUnchanged",
      current_setting('extra_float_digits') as digits, (select count(*)::int from pg_cursors) as cursors`;
    expect(await queryServer(url, left)).toEqual([{ isUnchanged: true, digits: '-10', cursors: 0 }]);
    const query = sql`select timestamptz '2020-01-02 03:04Z'::text as at, 1577934240123::float8 as ms`;
    const expected = [{ at: '2020-01-02 03:04:00+00', ms: 1577934240123 }];
    expect((await query.execute(database.db)).rows).toEqual(expected);
    expect((await database.db.transaction().execute((tx) => query.execute(tx))).rows).toEqual(expected);
  });

  test('more processes than the pooler has sessions set up the job queue at once', async () => {
    const url = await pooled('transaction', 1);
    const queues = await several(3, async () => openJobQueue(await openForTest(url), systemClock(), 'windows'));
    const job = { id: crypto.randomUUID(), owner: 'run', text: 'window' };
    await queues[0].add(job);
    expect((await Promise.all(queues.map((queue) => queue.take()))).filter(Boolean)).toEqual([job]);
  });

  test('the commands work through one shared session', { timeout: 90_000 }, async () => {
    const archive = await smallArchive(null);
    const config = configOf(sourceAt(archive.url, { total: 'total' }));
    const { run, json, write } = project(config, { BACKFILL_DATABASE_URL: await pooled('transaction', 1) });
    await run('--from 2020 --to 2020');
    write('totals.csv', 'from,to,count\n2020-01-01,2020-01-31,93\n');
    const [exported] = await Promise.all([run('export'), run('verify totals.csv'), run('dump items.dump')]);
    expect(
      exported.stdout
        .trim()
        .split('\n')
        .filter((line) => line.includes('2020-')),
    ).toHaveLength(1098);
    await run('drop --yes');
    await run('restore items.dump');
    write('backfill.json', { ...config, key: ['id', 'day'] });
    await run('rekey');
    archive.records.push({ id: 5000, day: '2026-06-15', amount: 1 });
    expect((await run('watch --cycles 1')).stdout).toContain('5000');
    expect(await json(['sql', 'select count(*) as n from items'])).toEqual([{ n: 1099 }]);
  });

  test('what cannot work is refused, and the message names the pooler', async () => {
    const refused = { name: 'CannotRunError', message: expect.stringContaining('pooler') };
    await expect(openDatabase(await pooled('statement', 1))).rejects.toMatchObject(refused);
    const url = `${await pooled('transaction', 1)}?options=-c%20work_mem%3D8MB`;
    await expect(openDatabase(url)).rejects.toMatchObject(refused);
  });
});
