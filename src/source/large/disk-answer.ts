import type { FileHandle } from 'node:fs/promises';
import type { HttpAnswer } from '../http/client.js';
import { readRange } from './byte-file.js';

/** An open file as an answer. Of a file over `small` bytes, only the start is in memory. */
export async function answerIn(handle: FileHandle, url: string, size: number, small: number): Promise<HttpAnswer> {
  const answer = { url, status: 200, headers: {} };
  if (size <= small) return { ...answer, body: await handle.readFile() };
  const read = (start: number, end: number) => readRange(handle, start, end);
  return { ...answer, body: await read(0, small), file: { size, read } };
}
