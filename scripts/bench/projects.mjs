import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { connect } from './connect.mjs';
import { beside, start, timed } from './processes.mjs';

export const MAIN = beside('../../dist/cli/main.js');
const OPEN = `const { openDatabase } = await import(process.argv[1]); await (await openDatabase(process.argv[2])).close();`;
const STORE = new URL('../../dist/store/database.js', import.meta.url).href;

export async function ask(server, text) {
  const db = await connect(server);
  return (await db.query(text).finally(db.close)).rows;
}

async function onServer(server) {
  const name = `backfill_bench_${randomUUID().slice(0, 8)}`;
  await ask(server, `create database ${name}`);
  // So that no run pays for the writes of the one before. Not every role may ask for it.
  await ask(server, 'checkpoint').catch(() => {});
  const { href } = Object.assign(new URL(server), { pathname: name });
  return { location: href, bare: href, drop: () => ask(server, `drop database ${name} with (force)`) };
}

async function embedded(directory) {
  const location = join(directory, 'data');
  const creation = await timed(['--input-type=module', '-e', OPEN, STORE, location]);
  return { location, bare: join(location, 'backfill-db'), creation, drop() {} };
}

/** Runs `work` in a new directory with this config and an empty database: on `server`, or embedded without one. */
export async function withProject(server, config, work) {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-bench-'));
  writeFileSync(join(directory, 'backfill.yaml'), stringify(config));
  const { location, bare, creation, drop } = await (server ? onServer(server) : embedded(directory));
  const options = { cwd: directory, env: { BACKFILL_DATABASE_URL: location, BACKFILL_NOW: '2026-01-01T06:00:00Z' } };
  const launch = (words) => start([MAIN, ...words], options);

  async function run(words) {
    const result = await launch([...words, '--json']).ended;
    return { ...result, json: JSON.parse(result.stdout) };
  }

  const select = async (query) => Number((await run(['sql', query])).json[0].figure);
  const count = () => select('select count(*) as figure from backfill.filings');
  try {
    return await work({
      directory,
      creation,
      launch,
      run,
      count,
      async load(rows, words = []) {
        const result = await run(['--from', '2006', ...words]);
        assert.equal(await count(), rows, 'rows stored by backfill');
        return result;
      },
      async script(name, source, rows) {
        const result = await timed([beside(name), source, bare]);
        assert.equal(Number((await timed([beside('count.mjs'), bare])).stdout), rows, `rows stored by ${name}`);
        return result;
      },
      /** Changes when any stored row is written again. */
      fingerprint: () =>
        select(`select sum(hashtext(xmin::text || ctid::text)) as figure from backfill_store.versions`),
    });
  } finally {
    await drop();
    rmSync(directory, { recursive: true, force: true });
  }
}
