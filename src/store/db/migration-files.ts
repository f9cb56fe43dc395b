import { readdir, readFile } from 'node:fs/promises';
import { packageFile } from '../../core/package-file.js';

const DIRECTORY = packageFile('migrations/');

export async function knownMigrations() {
  const names = (await readdir(DIRECTORY)).filter((name) => /^\d+-.*\.sql$/.test(name)).sort();
  return names.map((name) => ({ name, version: Number.parseInt(name, 10) }));
}

export const readMigration = ({ name }: { readonly name: string }): Promise<string> =>
  readFile(new URL(name, DIRECTORY), 'utf8');

/** The SQL of the migrations up to a schema, and of those after it. */
export async function migrationsAround(schema: number) {
  const known = await knownMigrations();
  return {
    applied: await Promise.all(known.filter(({ version }) => version <= schema).map(readMigration)),
    lacking: await Promise.all(known.filter(({ version }) => version > schema).map(readMigration)),
  };
}
