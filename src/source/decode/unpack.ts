import { promisify } from 'node:util';
import { crc32, gunzip } from 'node:zlib';
import picomatch from 'picomatch';
import yauzl from 'yauzl';
import { messageOf } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { noAnswer, type Quote } from './document.js';

export interface Member {
  readonly name: string;
  readonly bytes: Buffer;
}

export const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;
export const isZip = (bytes: Buffer): boolean => bytes[0] === 0x50 && bytes[1] === 0x4b && (bytes[2] ?? 0xff) < 8;

/** Folders, and what macOS adds to an archive. */
const NO_DATA = /\/$|^__MACOSX\/|(?:^|\/)\.DS_Store$/;

export const tooLarge = (limit: number) =>
  new Failure('too_large', `unpacked, the answer is over max_body (${limit} bytes)`);

export async function unpackGzip(bytes: Buffer, limit: number): Promise<Buffer> {
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: limit });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(limit);
    throw noAnswer(`the gzip file is damaged or cut off: ${messageOf(error)}`);
  }
}

/** The members that match `glob`. One without a slash matches in any folder. */
export async function unpackZip(bytes: Buffer, glob: string, limit: number, quote: Quote): Promise<Member[]> {
  const isWanted = picomatch(glob, { basename: !glob.includes('/'), nocase: true, dot: true });
  const members: Member[] = [];
  const names: string[] = [];
  let size = 0;
  try {
    const zip = await yauzl.fromBufferPromise(bytes);
    for await (const entry of zip.eachEntry()) {
      const name = entry.fileName;
      if (NO_DATA.test(name)) continue;
      names.push(name);
      if (!isWanted(name)) continue;
      // The stream fails as soon as a member passes the size that it declares.
      size += entry.uncompressedSize;
      if (size > limit) throw tooLarge(limit);
      const content = Buffer.concat(await (await zip.openReadStreamPromise(entry)).toArray());
      if (crc32(content) !== entry.crc32) throw new Error(`${name} fails its checksum`);
      members.push({ name, bytes: content });
    }
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw noAnswer(`the ZIP file is damaged or cut off: ${quote(messageOf(error))}`);
  }
  if (members.length > 0) return members;
  throw noAnswer(`no member of the ZIP file matches \`entry\` (${glob}). It has: ${quote(names.join(', ')) || 'none'}`);
}

/** What a cell of a binary table counts for against `max_body`, since a small file can describe very many. */
export const BYTES_PER_CELL = 8;
