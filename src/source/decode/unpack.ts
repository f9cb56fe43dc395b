import { promisify } from 'node:util';
import { crc32, gunzip } from 'node:zlib';
import picomatch from 'picomatch';
import yauzl from 'yauzl';
import { messageOf } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { joinChunks } from '../large/byte-file.js';
import { noAnswer, type Quote } from './document.js';

export interface Member {
  readonly name: string;
  readonly bytes: Buffer;
}

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;
export const isZip = (bytes: Buffer): boolean => bytes[0] === 0x50 && bytes[1] === 0x4b && (bytes[2] ?? 0xff) < 8;

/** Folders, and what macOS adds to an archive. */
const NO_DATA = /\/$|^__MACOSX\/|(?:^|\/)\.DS_Store$/;

export const unpacksTooLarge = (limit: number) =>
  new Failure('too_large', `unpacked, the answer is over max_body (${limit} bytes)`);

export const damagedGzip = (error: unknown) => noAnswer(`the gzip file is damaged or cut off: ${messageOf(error)}`);
export const damagedZip = (error: unknown, quote: Quote) =>
  noAnswer(`the ZIP file is damaged or cut off: ${quote(messageOf(error))}`);

export async function unpackGzip(bytes: Buffer, limit: number): Promise<Buffer> {
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: limit });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw unpacksTooLarge(limit);
    throw damagedGzip(error);
  }
}

/** The entries that match `glob`. One without a slash matches in any folder. Throws if there is none. */
export async function* entriesMatching(zip: yauzl.ZipFile, glob: string, quote: Quote): AsyncGenerator<yauzl.Entry> {
  const isWanted = picomatch(glob, { basename: !glob.includes('/'), nocase: true, dot: true });
  const names: string[] = [];
  for await (const entry of zip.eachEntry()) {
    if (NO_DATA.test(entry.fileName)) continue;
    names.push(entry.fileName);
    if (isWanted(entry.fileName)) yield entry;
  }
  if (names.some((name) => isWanted(name))) return;
  throw noAnswer(`no member of the ZIP file matches \`entry\` (${glob}). It has: ${quote(names.join(', ')) || 'none'}`);
}

/** An entry's bytes. They fail as soon as they pass the size that it declares, and at their end for a wrong checksum. */
export async function* contentOf(zip: yauzl.ZipFile, entry: yauzl.Entry): AsyncGenerator<Buffer> {
  let checksum = 0;
  for await (const chunk of await zip.openReadStreamPromise(entry)) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== entry.crc32) throw new Error(`${entry.fileName} fails its checksum`);
}

export async function unpackZip(bytes: Buffer, glob: string, limit: number, quote: Quote): Promise<Member[]> {
  const members: Member[] = [];
  let size = 0;
  try {
    const zip = await yauzl.fromBufferPromise(bytes);
    for await (const entry of entriesMatching(zip, glob, quote)) {
      size += entry.uncompressedSize;
      if (size > limit) throw unpacksTooLarge(limit);
      members.push({ name: entry.fileName, bytes: await joinChunks(contentOf(zip, entry)) });
    }
  } catch (error) {
    throw error instanceof Failure ? error : damagedZip(error, quote);
  }
  return members;
}

/** What a cell of a binary table counts for against `max_body`, since a small file can describe very many. */
export const BYTES_PER_CELL = 8;
