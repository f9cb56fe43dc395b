// A dump ends with the SHA-256 of all bytes before it. That is a gzip member of its own, so `zcat` reads the whole file.
import { crc32 } from 'node:zlib';

/** A gzip header with no name, time or system, and the start of a last, uncompressed block. */
const START = Buffer.from('1f8b08000000000000ff01', 'hex');

/** Builds the seal without zlib, because it is compared byte for byte and builds of zlib differ in their output. */
export function sealOf(sha256: string): Buffer {
  const line = Buffer.from(`{"sha256":"${sha256}"}\n`);
  const [before, after] = [Buffer.alloc(4), Buffer.alloc(8)];
  before.writeUInt16LE(line.length, 0);
  before.writeUInt16LE(line.length ^ 0xffff, 2);
  after.writeUInt32LE(crc32(line), 0);
  after.writeUInt32LE(line.length, 4);
  return Buffer.concat([START, before, line, after]);
}

export const SEAL_BYTES = sealOf('0'.repeat(64)).length;
