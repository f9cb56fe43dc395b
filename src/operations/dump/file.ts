// Reads and writes a dump file: its lines in gzip, followed by a checksum (the seal).
import { createHash } from 'node:crypto';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { pipeline as connect, Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { CannotRunError, messageOf, UsageError } from '../../core/errors.js';
import { UnfitRows } from '../../store/transfer/dumped-tables.js';
import type { WriteChunk } from '../export/output-file.js';
import { SEAL_BYTES, sealOf } from './seal.js';

const CHUNK_BYTES = 256 * 1024;
const LONGEST_HEADER = 4096;

/** Compresses, writes and seals a dump. Returns the number of bytes written. */
export async function writeDump(write: WriteChunk, text: AsyncIterable<string>, signal: AbortSignal): Promise<number> {
  const hash = createHash('sha256');
  let bytes = SEAL_BYTES;
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
  const source = Readable.from(text, { highWaterMark: 2 });
  const save = new Writable({
    write(chunk: Buffer, _, done) {
      hash.update(chunk);
      bytes += chunk.length;
      write(chunk).then(() => done(), done);
    },
  });
  await pipeline(source, gzip, save, { signal });
  await write(sealOf(hash.digest('hex')));
  return bytes;
}

export interface DumpFile {
  readonly bytes: number;
  /** The first line, or some of it. Empty if it does not start as gzip does. */
  firstLine(): Promise<string>;
  /** Whether every byte is as it was written. */
  isSealed(): Promise<boolean>;
  /** All lines before the seal, many at a time. */
  lines(): AsyncGenerator<string[]>;
  close(): Promise<void>;
}

const BAD_PATHS: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  ENAMETOOLONG: 'there is no such file',
  EACCES: 'you may not read it',
  EPERM: 'you may not read it',
};

async function* splitLines(texts: AsyncIterable<string>): AsyncGenerator<string[]> {
  let rest = '';
  for await (const text of texts) {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines;
  }
  if (rest) yield [rest];
}

const isZlibError = (error: unknown) => /^Z_/.test((error as NodeJS.ErrnoException).code ?? '');

export async function openDumpFile(path: string, signal: AbortSignal): Promise<DumpFile> {
  const wrongPath = (cause: string) => new UsageError(`${path}: ${cause}. Name a file that \`backfill dump\` wrote.`);
  const refuse = (error: NodeJS.ErrnoException): never => {
    const cause = BAD_PATHS[error.code ?? ''];
    throw cause ? wrongPath(cause) : new CannotRunError(`Cannot read ${path}: ${messageOf(error)}`);
  };
  // A pipe is refused, because the file is read twice.
  if (!(await stat(path).catch(refuse)).isFile()) throw wrongPath('it is not a regular file');
  const file: FileHandle = await open(path).catch(refuse);
  const { size } = await file.stat();
  const sealAt = Math.max(0, size - SEAL_BYTES);

  async function* read(start: number, end: number): AsyncGenerator<Buffer> {
    for (let position = start; position < end; ) {
      signal.throwIfAborted();
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
      const { bytesRead } = await file.read({ buffer, position }).catch(refuse);
      if (bytesRead === 0) return;
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  async function* unzip(end: number): AsyncGenerator<string> {
    // A failure on either side reaches the reader through the last stream.
    const gunzip = connect(read(0, end), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
    try {
      yield* gunzip.setEncoding('utf8');
    } catch (error) {
      throw isZlibError(error) ? new UnfitRows('it is cut short, or its bytes have changed') : error;
    }
  }

  return {
    bytes: size,
    async firstLine() {
      const [start] = await Readable.from(read(0, Math.min(2, size))).toArray();
      if (start?.toString('hex') !== '1f8b') return '';
      let text = '';
      for await (const more of unzip(size)) {
        text += more;
        if (text.includes('\n') || text.length > LONGEST_HEADER) break;
      }
      return text.split('\n', 1).join('');
    },
    async isSealed() {
      const hash = createHash('sha256');
      for await (const chunk of read(0, sealAt)) hash.update(chunk);
      return sealOf(hash.digest('hex')).equals(Buffer.concat(await Readable.from(read(sealAt, size)).toArray()));
    },
    lines: () => splitLines(unzip(sealAt)),
    close: () => file.close(),
  };
}
