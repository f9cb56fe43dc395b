import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { Failure } from '../../core/failure.js';
import type { Incoming } from './wire.js';

type Chunks = AsyncIterable<Uint8Array>;

const MOST_ENCODINGS = 3;
const OPTIONS = { chunkSize: 128 * 1024 };

const DECODERS = new Map<string, (firstByte: number) => Transform>([
  ['gzip', () => createGunzip(OPTIONS)],
  ['x-gzip', () => createGunzip(OPTIONS)],
  ['br', () => createBrotliDecompress(OPTIONS)],
  // Servers send "deflate" both with and without the zlib wrapper that the standard asks for.
  ['deflate', (firstByte) => ((firstByte & 0x0f) === 8 ? createInflate(OPTIONS) : createInflateRaw(OPTIONS))],
]);

export const tooLarge = (limit: number): Failure =>
  new Failure('too_large', `the answer is larger than max_body (${spellSize(limit)})`);

/** The whole body, decompressed. Past `limit` bytes it fails, or with `keepStart` gives what it has. */
export async function readBody({ headers, body }: Incoming, limit: number, keepStart: boolean): Promise<Buffer> {
  const names = (headers['content-encoding'] ?? '').toLowerCase().split(/\s*,\s*/);
  if (names.includes('zstd') || names.length > MOST_ENCODINGS) {
    throw new Failure(
      'failed',
      'the answer has a Content-Encoding that cannot be read. Take Accept-Encoding out of http.headers',
    );
  }
  // Other names, such as "identity" or "utf-8", mean no compression.
  const decoders = names.flatMap((name) => DECODERS.get(name) ?? []);
  if (!keepStart && decoders.length === 0 && Number(headers['content-length']) > limit) throw tooLarge(limit);
  const framed = 'content-length' in headers || 'transfer-encoding' in headers;
  // Compression adds a little to what it cannot shrink. An endless stream may decompress to nothing.
  const raw = decoders.length > 0 ? atMost(body, limit * 1.01 + 1024, limit) : body;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of decoders.reduceRight((input, decoder) => decoded(input, decoder, framed), raw)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size <= limit) continue;
    if (keepStart) break;
    throw tooLarge(limit);
  }
  return Buffer.concat(chunks, Math.min(size, limit));
}

async function* atMost(input: Chunks, most: number, limit: number): Chunks {
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > most) throw tooLarge(limit);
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

function spellSize(bytes: number): string {
  const sizes = [1024, 1000].flatMap((base) => ['GB', 'MB', 'KB'].map((unit, i) => [unit, base ** (3 - i)] as const));
  const [unit, size] = sizes.sort((a, b) => b[1] - a[1]).find(([, size]) => bytes % size === 0) ?? ['B', 1];
  return `${bytes / size}${unit}`;
}
