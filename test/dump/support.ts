import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { dumpDataset } from '../../src/operations/dump/dump.js';
import { restoreDataset } from '../../src/operations/dump/restore.js';
import { sealOf } from '../../src/operations/dump/seal.js';
import { NOW } from '../support/config.js';

const { signal } = new AbortController();

export function newFile() {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return join(directory, 'items.dump');
}

export const dump = (database, name, file = newFile()) => dumpDataset(database, name, file, { now: NOW, signal });
export const restore = (database, name, file) => restoreDataset(async () => database, [name], file, signal);

/** The dump with other lines, under a seal that fits them. */
export function resealed(file, edit) {
  const lines = gunzipSync(readFileSync(file)).toString().split('\n').slice(0, -2);
  const body = gzipSync(`${edit(lines.join('\n'))}\n`);
  return Buffer.concat([body, sealOf(createHash('sha256').update(body).digest('hex'))]);
}

/** The tables that hold rows of datasets, with their columns and types, as the database lists them. */
export async function datasetTables({ pool }) {
  const { rows } = await pool.query(`
    select relname, json_object_agg(attname, format_type(atttypid, null)) as columns
    from pg_class c join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
    where relnamespace = 'backfill_store'::regnamespace and relkind in ('r', 'p') and not relispartition
    group by relname having relname = 'datasets' or bool_or(attname = 'dataset')`);
  return Object.fromEntries(rows.map(({ relname, columns }) => [relname, JSON.parse(columns)]));
}

/** Every row of a dataset, without the ids that are the database's own. */
export async function contentOf(database, name) {
  const content = {};
  for (const table of Object.keys(await datasetTables(database))) {
    const [owner, own] = table === 'datasets' ? ['id', 'id'] : ['dataset', table === 'outbox' ? 'id' : ''];
    const { rows } = await database.pool.query(
      `select (to_jsonb(t) - 'dataset' - $2)::text as line from backfill_store.${table} t
      where ${owner} = (select id from backfill_store.datasets where name = $1)`,
      [name, own],
    );
    content[table] = rows.map(({ line }) => line).sort();
  }
  return content;
}
