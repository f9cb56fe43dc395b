import type { AnswerInStream } from '../../history/answer.js';
import type { DatasetWrite } from '../db/transaction.js';
import { claimInherited } from './inherited.js';
import { noteMisses } from './misses.js';
import { readWindows, type StoredWindow } from './stored-rows.js';

/**
 * What is stored for each answer's window, once the answer has claimed the inherited rows of its keys. `readStaged` gives
 * the rows of a staged answer in batches. Those bring their stored rows, so the window's hashes are not read then.
 */
export async function claimAndRead(
  write: DatasetWrite,
  answers: readonly AnswerInStream[],
  firstId: number,
  readStaged?: () => AsyncIterable<AnswerInStream>,
): Promise<StoredWindow[]> {
  const read = () => readWindows(write, answers, { withHashes: !readStaged });
  const windows = await read();
  if (!windows.some(({ hasInherited }) => hasInherited)) return windows;
  for (const [index, whole] of answers.entries()) {
    for await (const { stream, answer } of readStaged?.() ?? [whole])
      await noteMisses(write, stream, firstId + index, await claimInherited(write, stream, answer));
  }
  return read();
}
