import { randomBytes } from 'node:crypto';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CannotRunError, messageOf, UsageError } from '../model/errors.js';

/** Resolves once the chunk has been taken. */
export type Write = (chunk: string | Uint8Array) => Promise<void>;

const BAD_PATHS: Record<string, string> = {
  ENOENT: 'its directory does not exist',
  ENOTDIR: 'its directory does not exist',
  EISDIR: 'it is a directory',
  EACCES: 'you may not write there',
  EPERM: 'you may not write there',
  EROFS: 'you may not write there',
  ENAMETOOLONG: 'the name is too long',
};

/** Readers see the old file or the whole new one, never a part. A device or a named pipe is written in place. */
export async function writeWhole<T>(
  path: string,
  produce: (write: Write) => Promise<T>,
  signal?: AbortSignal,
  place = `--out ${path}`,
): Promise<T> {
  const refuse = (error: NodeJS.ErrnoException): never => {
    const cause = BAD_PATHS[error.code ?? ''];
    if (cause) throw new UsageError(`${place}: ${cause}. Name a file in a directory that you can write to.`);
    throw new CannotRunError(`Cannot write ${path}: ${messageOf(error)}`);
  };
  const existing = await stat(path).catch(() => null);
  const target = existing?.isFile() ? await realpath(path) : path;
  const inPlace = existing ? !existing.isFile() : /(^|\/)$/.test(path);
  const draft = inPlace ? target : join(dirname(target), `.backfill-${randomBytes(6).toString('hex')}.tmp`);
  const file = await open(draft, inPlace ? 'w' : 'wx', existing?.mode).catch(refuse);
  const discard = () => (inPlace ? undefined : rm(draft, { force: true }).catch(() => {}));
  // An interrupted process may end before a long query does.
  signal?.addEventListener('abort', discard);
  try {
    const result = await produce((chunk) => file.writeFile(chunk).catch(refuse));
    if (!inPlace) await file.sync().catch(refuse);
    await file.close().catch(refuse);
    if (!inPlace) await rename(draft, target).catch(refuse);
    return result;
  } finally {
    await file.close();
    signal?.removeEventListener('abort', discard);
    await discard();
  }
}
