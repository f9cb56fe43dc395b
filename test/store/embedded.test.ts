import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/store/db/database.js';
import { isUnused } from '../../src/store/db/embedded/directory.js';
import { lockBySocketFile, lockDirectory } from '../../src/store/db/embedded/lock.js';
import { newLocation, openForTest } from '../support/databases.js';

const refused = (message) => ({ name: 'CannotRunError', message: expect.stringMatching(message) });

test('a directory is in use until its holder dies, and keeps what was committed', async () => {
  const directory = await newLocation('embedded');
  const script = `
    const { openDatabase } = await import(${JSON.stringify(new URL('../../dist/store/db/database.js', import.meta.url))});
    const { pool } = await openDatabase(process.argv[1]);
    await pool.query('create table kept as select 1 as one');
    console.log('open');
    process.stdin.resume();`;
  const holder = spawn(process.execPath, ['--input-type=module', '-e', script, directory]);
  onTestFinished(() => void holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  const naming = new RegExp(`in use by another process \\(pid ${holder.pid}, since 20`);
  await expect(openDatabase(directory, { lockWait: 0 })).rejects.toMatchObject(refused(naming));
  holder.kill('SIGKILL');
  const { db } = await openForTest(directory);
  expect((await sql`select * from kept`.execute(db)).rows).toEqual([{ one: 1 }]);
});

test('a kill while Postgres writes its own lock file does not lock the user out', async () => {
  const directory = await newLocation('embedded');
  await (await openDatabase(directory)).close();
  writeFileSync(join(directory, 'backfill-db', 'postmaster.pid'), '');
  const { db } = await openForTest(directory);
  expect(await db.selectFrom('backfill_store.datasets').select('id').execute()).toEqual([]);
});

test('of many that try at once, one gets the lock', async () => {
  const directory = await newLocation('embedded');
  const locks = await Promise.all(Array.from({ length: 20 }, () => lockDirectory(directory, 0)));
  const held = locks.filter(Boolean);
  expect(held).toHaveLength(1);
  await held[0]();
});

test.runIf(process.platform === 'linux')('the lock that containers share holds by itself', async () => {
  const directory = await newLocation('embedded');
  const release = await lockBySocketFile(directory);
  expect(await lockDirectory(directory, 0)).toBeNull();
  await release();
  await (await lockDirectory(directory, 0))();
});

test('other files stay, a half-made database is made again, and another format is not opened', async () => {
  const directory = await newLocation('embedded');
  writeFileSync(join(directory, 'notes.txt'), 'mine');
  mkdirSync(join(directory, 'backfill-db.new'));
  writeFileSync(join(directory, 'backfill-db.new', 'PG_VERSION'), '');
  expect(isUnused(directory)).toBe(true);
  await (await openDatabase(directory)).close();
  expect(isUnused(directory)).toBe(false);
  expect(readdirSync(directory).filter((name) => !name.includes('.lock'))).toEqual(['backfill-db', 'notes.txt']);
  expect(readFileSync(join(directory, 'notes.txt'), 'utf8')).toBe('mine');
  writeFileSync(join(directory, 'backfill-db', 'PG_VERSION'), '16\n');
  await expect(openDatabase(directory)).rejects.toMatchObject(refused(/Postgres 16.*backfill dump/));
  await expect(openDatabase(join(directory, 'notes.txt'))).rejects.toMatchObject(refused(/must be a directory/));
});
