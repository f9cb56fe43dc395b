import type { Pattern } from './pattern.js';

export const pageNumber: Pattern = {
  follows: null,
  first: ({ start }) => ({ n: start }),
  next: ({ step = 1 }, { n = 0 }) => ({ n: n + step }),
};
