// Puts an empty embedded database into dist, so that a user's first run need not wait for initdb.
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

const inRoot = (path) => new URL(`../${path}`, import.meta.url);
const version = JSON.parse(readFileSync(inRoot('package.json'), 'utf8')).dependencies['@electric-sql/pglite'];
const cached = inRoot(`node_modules/.cache/backfill/empty-database-${version}.tgz`);

if (!existsSync(cached)) {
  const { PGlite } = await import('@electric-sql/pglite');
  const database = await PGlite.create();
  const tarball = await database.dumpDataDir('gzip');
  await database.close();
  const draft = new URL(`${cached}.${process.pid}`);
  mkdirSync(new URL('.', cached), { recursive: true });
  writeFileSync(draft, Buffer.from(await tarball.arrayBuffer()));
  renameSync(draft, cached);
}
mkdirSync(inRoot('dist'), { recursive: true });
copyFileSync(cached, inRoot('dist/empty-database.tgz'));
