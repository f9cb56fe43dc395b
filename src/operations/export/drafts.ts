// A draft is the temporary file that an output is written to. Its name tells which process is writing it.

import { randomBytes } from 'node:crypto';
import { lstat, readdir, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { DAY } from '../../core/duration.js';
import { hashOf } from '../../core/hash.js';

const HOST = hashOf(hostname()).slice(0, 8);
const DRAFT_NAME = /^\.backfill-(?:([0-9a-f]{8})-(\d+)-)?[0-9a-f]{12}\.tmp$/;

export const newDraftIn = (directory: string): string =>
  join(directory, `.backfill-${HOST}-${process.pid}-${randomBytes(6).toString('hex')}.tmp`);

export const isDraft = (name: string): boolean => DRAFT_NAME.test(name);

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** Removes the drafts of killed processes. One from another machine is taken as such after a day without a write. */
export async function removeAbandonedDrafts(directory: string): Promise<void> {
  for (const name of await readdir(directory).catch(() => [])) {
    const [matched, host, pid] = DRAFT_NAME.exec(name) ?? [];
    const path = join(directory, name);
    const found = matched && (await lstat(path).catch(() => null));
    if (!found) continue;
    // A draft that cannot be removed belongs to another user, and does no harm.
    if ((host === HOST && hasEnded(Number(pid))) || Date.now() - found.mtimeMs > DAY) await rm(path).catch(() => {});
  }
}
