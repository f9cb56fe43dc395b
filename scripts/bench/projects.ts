import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { connect } from './connect.js';
import { beside, compiled, start, type Timing, timed } from './processes.js';

export const MAIN = beside('../../dist/cli/main.js');
const OPEN = `const { openDatabase } = await import(process.argv[1]); await (await openDatabase(process.argv[2])).close();`;
const STORE = new URL('../../dist/store/db/database.js', import.meta.url).href;

export async function ask<Row>(server: string, text: string) {
  const db = await connect(server);
  return db.query<Row>(text).finally(db.close);
}

interface Place {
  /** As backfill takes it. */
  location: string;
  /** As a plain script takes it. */
  bare: string;
  creation?: Timing;
  drop(): unknown;
}

async function onServer(server: string): Promise<Place> {
  const name = `backfill_bench_${randomUUID().slice(0, 8)}`;
  await ask(server, `create database ${name}`);
  // So that no run pays for the writes of the one before. Not every role may ask for it.
  await ask(server, 'checkpoint').catch(() => {});
  const { href } = Object.assign(new URL(server), { pathname: name });
  return { location: href, bare: href, drop: () => ask(server, `drop database ${name} with (force)`) };
}

async function embedded(directory: string): Promise<Place> {
  const location = join(directory, 'data');
  const creation = await timed(['--input-type=module', '-e', OPEN, STORE, location]);
  return { location, bare: join(location, 'backfill-db'), creation, drop() {} };
}

function projectIn(directory: string, { location, bare, creation }: Place, main: string) {
  const launch = (words: string[], now = Date.parse('2026-01-01T06:00:00Z')) =>
    start([main, ...words], {
      cwd: directory,
      env: { BACKFILL_DATABASE_URL: location, BACKFILL_NOW: new Date(now).toISOString() },
    });

  async function run(words: string[], now?: number) {
    const result = await launch([...words, '--json'], now).ended;
    return { ...result, json: JSON.parse(result.stdout) };
  }

  const select = async (query: string) => Number((await run(['sql', query])).json[0].figure);
  return {
    directory,
    bare,
    creation,
    launch,
    run,
    async load(rows: number, words: string[] = []) {
      const result = await run(['--from', '2006', ...words]);
      assert.equal(await select('select count(*) as figure from backfill.filings'), rows, 'rows stored by backfill');
      return result;
    },
    async script(name: string, source: string, rows: number) {
      const result = await timed([compiled(name), source, bare]);
      assert.equal(Number((await timed([compiled('count'), bare])).stdout), rows, `rows stored by ${name}`);
      return result;
    },
    /** Changes when any stored row is written again. */
    fingerprint: () => select(`select sum(hashtext(xmin::text || ctid::text)) as figure from backfill_store.versions`),
  };
}

export type Project = ReturnType<typeof projectIn>;

/** Runs `work` in a new directory with this config and an empty database: on `server`, or embedded without one. */
export async function withProject<T>(
  server: string | null,
  config: object,
  work: (project: Project) => Promise<T>,
  main = MAIN,
) {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-bench-'));
  writeFileSync(join(directory, 'backfill.yaml'), stringify(config));
  const place = await (server ? onServer(server) : embedded(directory));
  try {
    return await work(projectIn(directory, place, main));
  } finally {
    await place.drop();
    rmSync(directory, { recursive: true, force: true });
  }
}
