import type { LimitFunction } from 'p-limit';
import type { FinishedAnswer } from '../history/answer.js';
import type { Stored } from './store.js';
import { countIndependent } from './versions/write-answers.js';

interface Waiting {
  readonly answer: FinishedAnswer;
  resolve(stored: Stored): void;
  reject(error: unknown): void;
}

/** Commits answers in the order of their arrival. Those that arrive while one commit is under way share the next. */
export function createAnswerQueue(
  inTurn: LimitFunction,
  commit: (answers: readonly FinishedAnswer[]) => Promise<readonly Stored[]>,
): (answer: FinishedAnswer) => Promise<Stored> {
  const waiting: Waiting[] = [];

  async function commitNext(): Promise<void> {
    const batch = waiting.splice(0, countIndependent(waiting.map(({ answer }) => answer)));
    if (batch.length === 0) return;
    try {
      const stored = await commit(batch.map(({ answer }) => answer));
      for (const [index, { resolve }] of batch.entries()) resolve(stored[index] as Stored);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  return (answer) =>
    new Promise((resolve, reject) => {
      waiting.push({ answer, resolve, reject });
      void inTurn(commitNext);
    });
}
