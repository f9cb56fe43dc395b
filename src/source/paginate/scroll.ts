import type { Pattern } from './pattern.js';

/** The browser does the asking. A position only counts the scrolls. */
export const scroll: Pattern = {
  follows: null,
  scrolls: true,
  first: ({ start }) => ({ n: start }),
  next: (_pagination, { n = 0 }) => ({ n: n + 1 }),
};
