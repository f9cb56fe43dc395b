import { setTimeout } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import type { FinishedAnswer } from '../history/answer.js';
import { countIndependent } from '../history/independent-answers.js';
import type { Stored } from './store.js';

interface Waiting {
  readonly answer: FinishedAnswer;
  resolve(stored: Stored): void;
  reject(error: unknown): void;
}

/** After a commit of this many answers, they come so fast that the next commit waits for more. */
const BUSY = 8;
const ENOUGH = 200;
/** In milliseconds. It is real time, as it only waits for work that is under way. */
const PAUSE = 4;

/** Commits answers in the order of their arrival. Those that arrive while one commit is under way share the next. */
export function createAnswerQueue(
  inTurn: LimitFunction,
  commit: (answers: readonly FinishedAnswer[]) => Promise<readonly Stored[]>,
): (answer: FinishedAnswer) => Promise<Stored> {
  const waiting: Waiting[] = [];
  let latestSize = 0;

  /** A commit's statements cost as much as fetching ten small answers. */
  async function gatherMore(): Promise<void> {
    for (let before = 0; waiting.length > before && waiting.length < ENOUGH; await setTimeout(PAUSE))
      before = waiting.length;
  }

  async function commitNext(): Promise<void> {
    if (latestSize >= BUSY) await gatherMore();
    const batch = waiting.splice(0, countIndependent(waiting.map(({ answer }) => answer)));
    if (batch.length === 0) return;
    latestSize = batch.length;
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
