// Puts an empty embedded database into dist, so that a user's first run need not wait for initdb.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const version = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).dependencies['@electric-sql/pglite'];
const cache = join(root, 'node_modules', '.cache', 'backfill');
const cached = join(cache, `empty-pglite-${version}.tgz`);

if (!existsSync(cached)) {
  const [{ PGlite }, { create }] = await Promise.all([import('@electric-sql/pglite'), import('tar')]);
  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(join(cache, 'draft-'));
  const data = join(draft, 'data');
  const database = await PGlite.create(data);
  // The templates are two thirds of the files, and only `create database` needs them.
  await database.exec('update pg_database set datistemplate = false');
  for (const name of ['template0', 'template1']) await database.exec(`drop database ${name}`);
  await database.close();
  await create({ file: `${data}.tgz`, cwd: data, gzip: true, portable: true }, ['.']);
  renameSync(`${data}.tgz`, cached);
  rmSync(draft, { recursive: true });
}
mkdirSync(join(root, 'dist'), { recursive: true });
copyFileSync(cached, join(root, 'dist', 'empty-database.tgz'));
