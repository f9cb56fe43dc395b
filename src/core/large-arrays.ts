/// <reference lib="es2024.arraybuffer" />
// Typed arrays whose memory goes back to the system as soon as they are released. That of an ordinary one waits for the
// garbage collector, and even then the allocator may keep it.

/** A resizable buffer is mapped from the system, which is too slow for small ones. */
const LEAST_RESIZABLE = 256 * 1024;

const bufferOf = (bytes: number) => new ArrayBuffer(bytes, bytes < LEAST_RESIZABLE ? {} : { maxByteLength: bytes });

export const newWords = (length: number) => new Int32Array(bufferOf(4 * length), 0, length);
export const newNumbers = (length: number) => new Float64Array(bufferOf(8 * length), 0, length);

type LargeArray = Int32Array<ArrayBuffer> | Float64Array<ArrayBuffer>;

/** The array must not be used after this. */
export function release({ buffer }: LargeArray): void {
  if (buffer.resizable) buffer.resize(0);
}

/** Copies an array into a larger one, and releases it. */
export function movedTo<T extends LargeArray>(larger: T, array: T): T {
  larger.set(array);
  release(array);
  return larger;
}
