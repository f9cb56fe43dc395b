/// <reference lib="es2024.arraybuffer" />
// Typed arrays whose memory goes back to the system as soon as they are released. That of an ordinary one waits for the
// garbage collector, and even then the allocator may keep it.

/** A resizable buffer is mapped from the system, which is too slow for small ones. */
const LEAST_RESIZABLE = 256 * 1024;

const resizable = (bytes: number) => new ArrayBuffer(bytes, { maxByteLength: bytes });

export const newWords = (length: number) =>
  4 * length < LEAST_RESIZABLE ? new Int32Array(length) : new Int32Array(resizable(4 * length), 0, length);
export const newNumbers = (length: number) =>
  8 * length < LEAST_RESIZABLE ? new Float64Array(length) : new Float64Array(resizable(8 * length), 0, length);

type LargeArray = Int32Array<ArrayBuffer> | Float64Array<ArrayBuffer>;

/** The array must not be used after this. */
export function release(array: LargeArray): void {
  // Asking a tiny array for its buffer would make V8 allocate one.
  if (array.byteLength >= LEAST_RESIZABLE && array.buffer.resizable) array.buffer.resize(0);
}

/** Copies an array into a larger one, and releases it. */
export function movedTo<T extends LargeArray>(larger: T, array: T): T {
  larger.set(array);
  release(array);
  return larger;
}
