import { Failure } from '../core/failure.js';

/** The limit on nesting. It is far above any real answer, and fits the stacks of Node and Postgres. */
export const DEEPEST_NESTING = 256;

export const tooDeep = (): Failure =>
  new Failure('failed', `the answer is nested more than ${DEEPEST_NESTING} levels deep`);
