import { createContext, Script } from 'node:vm';

/** Code did not end in its time. */
export class TimeLimitError extends Error {}

const LONGEST_TIMER = 2 ** 31 - 1;
const CALL = new Script('work()');
let sandbox: { work?: () => unknown } | undefined;

/** Calls `work`, and stops it if it holds the thread for `ms`. A timer could not end such a loop. */
export function callWithin<T>(ms: number, work: () => T): T {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return CALL.runInContext(sandbox, { timeout: Math.ceil(Math.min(ms, LONGEST_TIMER)), displayErrors: false });
  } catch (error) {
    throw (error as NodeJS.ErrnoException | null)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
      ? new TimeLimitError()
      : error;
  }
}

export const startTimer = (ms: number, ring: () => void): NodeJS.Timeout =>
  setTimeout(ring, Math.min(ms, LONGEST_TIMER));

/** Waits for a promise for `ms` at most. */
export function awaitWithin<T>(ms: number, working: T | Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = startTimer(ms, () => reject(new TimeLimitError()));
  });
  return Promise.race([working, late]).finally(() => clearTimeout(timer));
}

/** Limits both the call of `work` and the wait for its promise. */
export const settleWithin = async <T>(ms: number, work: () => T | Promise<T>): Promise<T> =>
  awaitWithin(ms, callWithin(ms, work));
