import type { Pattern } from './pattern.js';

/** A page that passes `step` by no more than this has promoted rows added, which the source's offsets do not count. */
const PADDING = 1.25;

/** Advances by the rows received, so that a source that gives fewer than it was asked for loses none. */
export const offset: Pattern = {
  follows: null,
  first: ({ start }) => ({ n: start }),
  next({ step }, { n = 0 }, { size }) {
    const isPadded = step !== undefined && size > step && size <= step * PADDING;
    return { n: n + (size === 0 || isPadded ? (step ?? 0) : size) };
  },
};
