// Says who has the database, for the message to a second process. The lock does not depend on it.
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Release } from './lock.js';

const noteIn = (directory: string) => join(directory, 'backfill-db.lock-holder');

/** Notes this process as the holder of the lock that `release` frees. The result removes the note and frees the lock. */
export async function noteHolder(directory: string, release: Release): Promise<Release> {
  const since = `${new Date().toISOString().slice(0, 19)}Z`;
  await writeFile(noteIn(directory), `pid ${process.pid}, since ${since}`).catch(() => {});
  return () => rm(noteIn(directory), { force: true }).then(release, release);
}

/** Such as "another process (pid 4711, since 2026-06-15T12:00:00Z)". */
export async function describeHolder(directory: string): Promise<string> {
  const note = await readFile(noteIn(directory), 'utf8').catch(() => '');
  return /^pid \d+, since [\dTZ:-]+$/.test(note) ? `another process (${note})` : 'another process';
}
