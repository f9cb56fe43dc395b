import { CannotRunError } from './errors.js';

/** Which limit a command has reached. It is plain data, which a worker can send. */
export interface ReachedLimit {
  readonly limit: 'max_requests' | 'max_time' | 'quota';
  /** For a quota: when it allows requests again. */
  readonly comeBack?: number | undefined;
}

function describe({ limit, comeBack }: ReachedLimit): string {
  if (limit !== 'quota') return `${limit === 'max_time' ? '--max-time' : '--max-requests'} is used up.`;
  return `http.quota is used up.${comeBack ? ` Come back after ${new Date(comeBack).toISOString()}.` : ''}`;
}

/** A request was not sent, or was broken off, to stay within a budget. It is no `Failure`: it says nothing of the source. */
export class BudgetSpent extends CannotRunError {
  constructor(readonly reached: ReachedLimit) {
    super(describe(reached));
  }
}

/** The result of `work`, or undefined if the budget ended it. */
export const unlessSpent = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((error: unknown) => {
    if (error instanceof BudgetSpent) return undefined;
    throw error;
  });
