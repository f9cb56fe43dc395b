import { createCipheriv, randomBytes, randomUUID } from 'node:crypto';
import { type FileHandle, open, statfs, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure } from '../../core/failure.js';
import { type ByteFile, readRange } from './byte-file.js';

const BLOCK_BYTES = 16;

export interface SpoolFile extends ByteFile {
  append(bytes: Uint8Array): Promise<void>;
}

/** A narrower window may fit, so a lack of room counts as an answer that is too large. */
const noRoom = () =>
  new Failure(
    'too_large',
    `there is no room for the answer in ${tmpdir()}. Free some, or set TMPDIR to another folder`,
  );

function diskFault(error: unknown): never {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (!syscall) throw error;
  if (code === 'ENOSPC' || code === 'EDQUOT' || code === 'EFBIG') throw noRoom();
  throw new Failure('failed', `the answer cannot be kept in ${tmpdir()} (${code}). Set TMPDIR to another folder`);
}

/** An answer may hold secrets, or values that `redact` removes. So it is encrypted, with a key that is only in memory. */
function encryptedFile(handle: FileHandle): SpoolFile {
  const key = randomBytes(16);
  // In counter mode, the same call encrypts and decrypts, at any place.
  const crypt = (bytes: Uint8Array, at: number) => {
    const counter = Buffer.alloc(BLOCK_BYTES);
    counter.writeBigUInt64BE(BigInt(Math.floor(at / BLOCK_BYTES)), 8);
    const cipher = createCipheriv('aes-128-ctr', key, counter);
    cipher.update(Buffer.alloc(at % BLOCK_BYTES));
    return cipher.update(bytes);
  };
  let size = 0;
  return {
    get size() {
      return size;
    },
    async append(bytes) {
      await handle.writeFile(crypt(bytes, size)).catch(diskFault);
      size += bytes.length;
    },
    read: async (start, end) => crypt(await readRange(handle, start, end).catch(diskFault), start),
  };
}

async function openUnnamed(expectedBytes: number): Promise<FileHandle> {
  const { bavail, bsize, blocks } = await statfs(tmpdir());
  // Some file systems report no size at all.
  if (blocks > 0 && bavail * bsize < expectedBytes) throw noRoom();
  const path = join(tmpdir(), `backfill-${randomUUID()}`);
  const handle = await open(path, 'wx+', 0o600);
  try {
    await unlink(path);
    return handle;
  } catch (error) {
    await handle.close();
    throw error;
  }
}

/** Keeps the large body of one request in a temporary file. The file has no name, so it is gone when the process is. */
export class Spool {
  #handle: Promise<FileHandle> | undefined;
  #isClosed = false;

  /** A new file, in place of that of an earlier try. Throws a `Failure`. */
  async open(expectedBytes: number): Promise<SpoolFile> {
    if (this.#isClosed) throw new Error('the request is no longer wanted');
    this.#handle = this.#release().then(() => openUnnamed(expectedBytes));
    return encryptedFile(await this.#handle.catch(diskFault));
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#release();
  }

  async #release(): Promise<void> {
    await this.#handle?.then((handle) => handle.close()).catch(() => {});
  }
}
