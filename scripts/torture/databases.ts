// A database for one round. `copy()` gives another in the same state, so that looking at a crash does not heal it.
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Connection, connect } from '../bench/connect.js';
import { type Relay, startRelay } from './relay.js';

export type Query = Connection['query'];

export interface Database {
  readonly location: string;
  /** Only a server has these. `terminate` ends all connections, and gives their number. */
  readonly server?: { readonly relay: Relay; terminate(): Promise<number> };
  exists(): boolean;
  use<T>(work: (query: Query) => Promise<T>): Promise<T>;
  copy(): Promise<Database>;
  remove(): Promise<void>;
}

async function using<T>(location: string, work: (query: Query) => Promise<T>) {
  const db = await connect(location);
  return work(db.query).finally(db.close);
}

export function embeddedDatabase(location: string): Database {
  const data = join(location, 'backfill-db');
  return {
    location,
    exists: () => existsSync(data),
    use: (work) => using(data, work),
    async copy() {
      const copy = `${location}-copy`;
      if (existsSync(location)) cpSync(location, copy, { recursive: true, filter: (path) => !/\.socket/.test(path) });
      return embeddedDatabase(copy);
    },
    remove: async () => rmSync(location, { recursive: true, force: true }),
  };
}

export async function serverDatabase(server: string, template?: string): Promise<Database> {
  const name = `backfill_torture_${randomUUID().slice(0, 8)}`;
  const ask = (text: string) => using(server, (query) => query(text));
  await ask(`create database ${name} ${template ? `template ${template}` : ''}`);
  const { href } = Object.assign(new URL(server), { pathname: name });
  const relay = await startRelay(href);
  const connections = `pg_stat_activity where datname = '${name}' and backend_type = 'client backend'`;
  return {
    location: relay.url,
    server: {
      relay,
      terminate: async () => (await ask(`select pg_terminate_backend(pid) from ${connections}`)).length,
    },
    exists: () => true,
    use: (work) => using(href, work),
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
