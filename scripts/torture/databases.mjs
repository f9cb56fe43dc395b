// A database for one round. `copy()` gives another in the same state, so that looking at a crash does not heal it.
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../bench/connect.mjs';
import { startRelay } from './relay.mjs';

async function using(location, work) {
  const db = await connect(location);
  return work(async (text) => (await db.query(text)).rows).finally(db.close);
}

export function embeddedDatabase(location) {
  const data = join(location, 'backfill-db');
  return {
    location,
    exists: () => existsSync(data),
    use: (work) => using(data, work),
    copy() {
      const copy = `${location}-copy`;
      if (existsSync(location)) cpSync(location, copy, { recursive: true, filter: (path) => !/\.socket/.test(path) });
      return embeddedDatabase(copy);
    },
    remove: () => rmSync(location, { recursive: true, force: true }),
  };
}

export async function serverDatabase(server, template) {
  const name = `backfill_torture_${randomUUID().slice(0, 8)}`;
  const ask = (text) => using(server, (query) => query(text));
  await ask(`create database ${name} ${template ? `template ${template}` : ''}`);
  const { href } = Object.assign(new URL(server), { pathname: name });
  const relay = await startRelay(href);
  const connections = `pg_stat_activity where datname = '${name}' and backend_type = 'client backend'`;
  return {
    location: relay.url,
    relay,
    exists: () => true,
    use: (work) => using(href, work),
    terminate: async () => (await ask(`select pg_terminate_backend(pid) from ${connections}`)).length,
    async copy() {
      // The last commit of a killed process may still be under way.
      while ((await ask(`select from ${connections}`)).length > 0) await sleep(20);
      return serverDatabase(server, name);
    },
    async remove() {
      relay.close();
      await ask(`drop database ${name} with (force)`);
    },
  };
}
