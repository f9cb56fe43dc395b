import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { Failure } from '../../core/failure.js';
import { createSizeCheck, tooLarge } from '../large/size-limits.js';
import type { SpoolFile } from '../large/spool.js';
import type { HttpAnswer, Overflow } from './client.js';
import type { Incoming } from './wire.js';

type Chunks = AsyncIterable<Uint8Array>;

const MOST_ENCODINGS = 3;
/** A body that goes to a file has `http.timeout` anew after each this many bytes. */
const BYTES_PER_TIMEOUT = 16 * 1024 * 1024;
const OPTIONS = { chunkSize: 128 * 1024 };

const DECODERS = new Map<string, (firstByte: number) => Transform>([
  ['gzip', () => createGunzip(OPTIONS)],
  ['x-gzip', () => createGunzip(OPTIONS)],
  ['br', () => createBrotliDecompress(OPTIONS)],
  // Servers send "deflate" both with and without the zlib wrapper that the standard asks for.
  ['deflate', (firstByte) => ((firstByte & 0x0f) === 8 ? createInflate(OPTIONS) : createInflateRaw(OPTIONS))],
]);

/** The body with its content encoding undone. `check` is told how many bytes have come, and may throw. */
function decompressed(
  { headers, body }: Incoming,
  check: (received: number) => void,
): { chunks: Chunks; isPlain: boolean } {
  const names = (headers['content-encoding'] ?? '').toLowerCase().split(/\s*,\s*/);
  if (names.includes('zstd') || names.length > MOST_ENCODINGS) {
    throw new Failure(
      'failed',
      'the answer has a Content-Encoding that cannot be read. Take Accept-Encoding out of http.headers',
    );
  }
  // Other names, such as "identity" or "utf-8", mean no compression.
  const decoders = names.flatMap((name) => DECODERS.get(name) ?? []);
  const framed = 'content-length' in headers || 'transfer-encoding' in headers;
  const isPlain = decoders.length === 0;
  const raw = isPlain ? body : counted(body, check);
  return { chunks: decoders.reduceRight((input, decoder) => decoded(input, decoder, framed), raw), isPlain };
}

/** Compression adds a little to what it cannot shrink. An endless stream may decompress to nothing. */
const isFarOver = (received: number, limit: number) => received > limit * 1.01 + 1024;

/** The whole body, decompressed. Past `limit` bytes it fails, or with `keepStart` gives what it has. */
export async function readBody(incoming: Incoming, limit: number, keepStart: boolean): Promise<Buffer> {
  const body = decompressed(incoming, (received) => {
    if (isFarOver(received, limit)) throw tooLarge(limit);
  });
  if (!keepStart && body.isPlain && Number(incoming.headers['content-length']) > limit) throw tooLarge(limit);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body.chunks) {
    chunks.push(chunk);
    size += chunk.length;
    if (size <= limit) continue;
    if (keepStart) break;
    throw tooLarge(limit);
  }
  return Buffer.concat(chunks, Math.min(size, limit));
}

/** As `readBody`, but a large body that `overflow` takes is written to a file, of which `body` is the start. */
export async function readOrSpool(
  incoming: Incoming,
  url: string,
  { spool, limits, takes }: Overflow,
  onProgress: () => void,
): Promise<Pick<HttpAnswer, 'body' | 'file'>> {
  const { status, headers } = incoming;
  const length = Number(headers['content-length']);
  let size = 0;
  let received = 0;
  const body = decompressed(incoming, (bytes) => {
    received = bytes;
    if (isFarOver(received, Math.max(size, limits.held))) throw tooLarge(limits.held);
  });
  const expected = body.isPlain && length > 0 ? length : 0;
  if (expected > limits.streamed) throw tooLarge(limits.streamed);
  const check = createSizeCheck(limits, Number.isNaN(length) ? limits.unannounced : limits.streamed, tooLarge);
  const chunks: Uint8Array[] = [];
  let start: Buffer | undefined;
  let file: SpoolFile | undefined;
  let refusal = () => tooLarge(limits.held);
  for await (const chunk of body.chunks) {
    const before = size;
    size += chunk.length;
    chunks.push(chunk);
    try {
      if (!start && size > limits.small) {
        start = Buffer.concat(chunks.splice(0));
        chunks.push(start);
        if (takes({ url, status, headers, body: start })) file = await spool.open(expected);
      }
      await file?.append(chunks[0] as Uint8Array);
      if (file) chunks.pop();
    } catch (error) {
      if (!(error instanceof Failure) || size > limits.held) throw error;
      // Without room for a temporary file, a body can still be held in memory, up to the limit for that.
      if (file) chunks.unshift(await file.read(0, file.size));
      file = undefined;
      refusal = () => error;
    }
    if (!file && Math.max(size, start ? expected : 0) > limits.held) throw refusal();
    check(chunk, body.isPlain ? size : received);
    if (file && size % BYTES_PER_TIMEOUT < before % BYTES_PER_TIMEOUT) onProgress();
  }
  return file && start ? { body: start, file } : { body: Buffer.concat(chunks, size) };
}

async function* counted(input: Chunks, check: (size: number) => void): Chunks {
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    check(size);
    yield chunk;
  }
}

async function* decoded(input: Chunks, decoder: (firstByte: number) => Transform, mayBeEmpty: boolean): Chunks {
  const rest = input[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done && mayBeEmpty) return;
  if (first.done) throw new Error('the compressed body is missing');
  async function* whole() {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  yield* pipeline(Readable.from(whole()), decoder(first.value[0] ?? 0), () => {});
}
