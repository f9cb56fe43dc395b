import { Failure } from '../core/failure.js';

/** Far beyond any real answer, and well within the stacks of Node and Postgres. */
export const DEEPEST_NESTING = 256;

export const tooDeep = (): Failure =>
  new Failure('failed', `the answer is nested more than ${DEEPEST_NESTING} levels deep`);
