import type { FileHandle } from 'node:fs/promises';
import { Failure } from '../../core/failure.js';

/** A part of a table has about as many bytes as a chunk. */
export const CHUNK_BYTES = 128 * 1024;

/** Bytes that can be read again, from any place. */
export interface ByteFile {
  readonly size: number;
  /** The bytes from `start` up to `end`, which it leaves out. */
  read(start: number, end: number): Promise<Buffer>;
}

export const fileInMemory = (bytes: Buffer): ByteFile => ({
  size: bytes.length,
  read: async (start, end) => bytes.subarray(start, end),
});

export const fileChanged = () => new Failure('failed', 'it changed while it was read');

export async function readRange(handle: FileHandle, start: number, end: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(end - start);
  for (let filled = 0; filled < bytes.length; ) {
    const { bytesRead } = await handle.read(bytes, filled, bytes.length - filled, start + filled);
    if (bytesRead === 0) throw fileChanged();
    filled += bytesRead;
  }
  return bytes;
}

export async function* chunksOf(file: ByteFile, start = 0, end = file.size): AsyncGenerator<Buffer> {
  for (let at = start; at < end; at += CHUNK_BYTES) yield await file.read(at, Math.min(end, at + CHUNK_BYTES));
}

export async function joinChunks(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const all: Buffer[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}
