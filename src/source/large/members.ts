// Unpacks a large answer as a stream. It is unpacked once to its end before any row is read, so no row comes from a file
// that is damaged or too large.
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import yauzl from 'yauzl';
import { Failure } from '../../core/failure.js';
import { type BodyOptions, HEAD_BYTES } from '../decode/decode.js';
import {
  contentOf,
  damagedGzip,
  damagedZip,
  entriesMatching,
  isGzip,
  isZip,
  type Member,
  unpacksTooLarge,
} from '../decode/unpack.js';
import { type ByteFile, CHUNK_BYTES, chunksOf } from './byte-file.js';
import { createSizeCheck, type SizeLimits } from './size-limits.js';

/** `bytes` is only its start. */
export interface LargeMember extends Member {
  /** All its bytes, anew for each call. */
  chunks(): AsyncIterable<Buffer>;
}

interface PackedMember extends Omit<LargeMember, 'bytes'> {
  readonly packedSize: number;
}

export const packingOf = (start: Buffer): 'zip' | 'gzip' | undefined =>
  isZip(start) ? 'zip' : isGzip(start) ? 'gzip' : undefined;

class ZipReader extends yauzl.RandomAccessReader {
  constructor(private readonly file: ByteFile) {
    super();
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    at: number,
    done: (error: Error | null, read?: number) => void,
  ) {
    const { size } = this.file;
    this.file
      .read(Math.min(at, size), Math.min(at + length, size))
      .then((bytes) => done(null, bytes.copy(buffer, offset)), done);
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(chunksOf(this.file, start, Math.min(end, this.file.size)), { objectMode: false });
  }
}

/** Gives the errors of unpacking as `describe` words them. */
async function* reporting<T>(items: AsyncIterable<T>, describe: (error: unknown) => Failure): AsyncGenerator<T> {
  try {
    yield* items;
  } catch (error) {
    throw error instanceof Failure ? error : describe(error);
  }
}

async function* zipMembers(file: ByteFile, { entry: glob = '*', quote }: BodyOptions): AsyncGenerator<PackedMember> {
  const zip = await yauzl.fromRandomAccessReaderPromise(new ZipReader(file), file.size, { autoClose: false });
  for await (const entry of entriesMatching(zip, glob, quote)) {
    const chunks = () => reporting(contentOf(zip, entry), (error) => damagedZip(error, quote));
    yield { name: entry.fileName, packedSize: entry.compressedSize, chunks };
  }
}

function gunzipped(file: ByteFile): AsyncIterable<Buffer> {
  const packed = Readable.from(chunksOf(file), { objectMode: false });
  return reporting(
    pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}),
    damagedGzip,
  );
}

/** The members of a file, which `packing` opens. Nothing of them has been read or checked. */
export async function* packedMembers(
  file: ByteFile,
  name: string,
  packing: 'zip' | 'gzip' | undefined,
  options: BodyOptions,
): AsyncGenerator<PackedMember> {
  if (packing === 'zip') yield* reporting(zipMembers(file, options), (error) => damagedZip(error, options.quote));
  else yield { name, packedSize: file.size, chunks: () => (packing ? gunzipped(file) : chunksOf(file)) };
}

/** The first bytes, which are at least `length` if there are so many. */
export async function startOf(chunks: AsyncIterable<Buffer>, length = HEAD_BYTES): Promise<Buffer> {
  const read: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    read.push(chunk);
    size += chunk.length;
    if (size >= length) break;
  }
  return Buffer.concat(read, Math.min(size, length));
}

/** The members, each read to its end once. Null if they are small in all, or if one is not `isWanted`. */
export async function checkMembers(
  packed: AsyncIterable<PackedMember>,
  isWanted: (start: Member) => boolean,
  limits: SizeLimits,
  signal: AbortSignal | undefined,
): Promise<LargeMember[] | null> {
  const check = createSizeCheck(limits, limits.streamed, unpacksTooLarge);
  const members: LargeMember[] = [];
  let [size, packedSize] = [0, 0];
  for await (const { name, chunks, ...member } of packed) {
    const bytes = await startOf(chunks());
    if (!isWanted({ name, bytes })) return null;
    packedSize += member.packedSize;
    for await (const chunk of chunks()) {
      signal?.throwIfAborted();
      check(chunk, packedSize);
      size += chunk.length;
    }
    members.push({ name, bytes, chunks });
  }
  return size > limits.small ? members : null;
}
