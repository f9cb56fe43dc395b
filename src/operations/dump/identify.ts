import { constants, gunzipSync } from 'node:zlib';
import { decodeHeader, SIGNATURE } from './format.js';

const HEADER_BYTES = 1024;

function firstLineOf(start: Buffer): string {
  let bytes = start.subarray(0, HEADER_BYTES);
  try {
    bytes = gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    // It is not gzip, but may be a dump that was unpacked.
  }
  return bytes.toString().split('\n', 1).join('');
}

/** Tells from a file's first bytes whether it is a dump. `dataset` is undefined where its header does not say. */
export function identifyDump(start: Buffer): { readonly dataset: string | undefined } | null {
  const line = firstLineOf(start);
  return SIGNATURE.test(line) ? { dataset: decodeHeader(line)?.dataset } : null;
}
