import { rmSync } from 'node:fs';
import { open, readlink, realpath, rename, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { CannotRunError, messageOf, UsageError } from '../../core/errors.js';
import { newDraftIn, removeAbandonedDrafts } from './drafts.js';

/** Resolves once the chunk has been taken. */
export type WriteChunk = (chunk: string | Uint8Array) => Promise<void>;

export interface WriteOptions {
  readonly signal?: AbortSignal | undefined;
  /** What messages call the file. */
  readonly place?: string;
  /** By default that of the file which is replaced. */
  readonly mode?: number;
}

const BAD_PATHS: Record<string, string> = {
  ENOENT: 'its directory does not exist',
  ENOTDIR: 'its directory does not exist',
  EISDIR: 'it is a directory',
  EACCES: 'you may not write there',
  EPERM: 'you may not write there',
  EROFS: 'you may not write there',
  ENAMETOOLONG: 'the name is too long',
  ELOOP: 'its symbolic links form a loop',
};

const NO_ROOM: Record<string, string> = {
  ENOSPC: 'no space is left on the disk',
  EDQUOT: 'the disk quota is used up, so no space is left',
  EFBIG: 'the file is too large for this disk, or for the limit on file sizes',
};

/** Names of files that the shell has opened for this process. */
const DESCRIPTOR = /^\/(dev\/(stdout|stderr|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;

export function explained(error: NodeJS.ErrnoException, path: string, place: string): Error {
  const [badPath, noRoom] = [BAD_PATHS[error.code ?? ''], NO_ROOM[error.code ?? '']];
  if (badPath) return new UsageError(`${place}: ${badPath}. Name a file in a directory that you can write to.`);
  const cause = noRoom ? `${noRoom} (${error.code}). Make room, or name a file on another disk.` : messageOf(error);
  return new CannotRunError(`Cannot write ${path}: ${cause}`);
}

/** The file that a write to the path reaches through symbolic links. It need not exist, but its directory must. */
export async function targetOf(path: string): Promise<string> {
  return realpath(path).catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
    const directory = await realpath(dirname(path));
    const link = await readlink(path).catch(() => null);
    return link === null ? join(directory, basename(path)) : targetOf(resolve(directory, link));
  });
}

/** Makes a rename survive a power cut. Windows and some file systems cannot, and the file is whole either way. */
export async function syncDirectory(directory: string): Promise<void> {
  const handle = await open(directory).catch(() => null);
  await handle?.sync().catch(() => {});
  await handle?.close();
}

/**
 * Readers see the old file or the whole new one, never a part, also after a power cut.
 * A device, a pipe or an open descriptor is written in place. Only other files give `produce` a way to start over.
 */
export async function writeWhole<T>(
  path: string,
  produce: (write: WriteChunk, startOver?: () => Promise<void>) => Promise<T>,
  { signal, place = `--out ${path}`, mode }: WriteOptions = {},
): Promise<T> {
  const refuse = (error: NodeJS.ErrnoException): never => {
    throw explained(error, path, place);
  };
  const existing = await stat(path).catch(() => null);
  if (DESCRIPTOR.test(path) || (existing ? !existing.isFile() : /(^|\/)$/.test(path))) {
    const stream = await open(path, 'a').catch(refuse);
    return produce((chunk) => stream.writeFile(chunk).catch(refuse)).finally(() => stream.close());
  }

  const target = await targetOf(path).catch(refuse);
  await removeAbandonedDrafts(dirname(target));
  const draft = newDraftIn(dirname(target));
  const permissions = mode ?? existing?.mode;
  const create = () => open(draft, 'wx', permissions).catch(refuse);
  const discard = () => rmSync(draft, { force: true });
  let file = await create();
  async function startOver(): Promise<void> {
    await file.close().catch(refuse);
    signal?.throwIfAborted();
    discard();
    file = await create();
  }
  // Removes the draft at once on abort, because the process may exit before a long query ends.
  signal?.addEventListener('abort', discard);
  try {
    const result = await produce((chunk) => file.writeFile(chunk).catch(refuse), startOver);
    // Sets the mode again, because the umask applied to `open`. File systems without permissions refuse, which is
    // harmless.
    if (permissions !== undefined) await file.chmod(permissions).catch(() => {});
    await file.sync().catch(refuse);
    await file.close().catch(refuse);
    await rename(draft, target).catch(refuse);
    await syncDirectory(dirname(target));
    return result;
  } finally {
    await file.close();
    signal?.removeEventListener('abort', discard);
    discard();
  }
}

/** The size of the file that an output would replace. 0 if there is none. */
export async function replacedBytes(path: string): Promise<number> {
  const existing = await stat(path).catch(() => null);
  return existing?.isFile() && !DESCRIPTOR.test(path) ? existing.size : 0;
}

/** The error for an empty output that would replace a file. The usual cause is a mistyped `--database`. */
export const nothingToReplaceWith = (path: string, dataset: string): UsageError =>
  new UsageError(
    `The database has no records of the dataset ${dataset}, so ${path} stays as it is. Check --database and --config, or remove the file.`,
  );
