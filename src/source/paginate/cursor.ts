import type { Pattern } from './pattern.js';

export const cursor: Pattern = {
  follows: 'cursor',
  first: ({ first_cursor = '' }) => ({ cursor: first_cursor }),
  next: (_pagination, _at, { next }) => (next === undefined ? null : { cursor: next }),
};
