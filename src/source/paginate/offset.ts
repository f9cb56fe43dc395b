import type { Pattern } from './pattern.js';

/** A page that passes `step` by no more than this has promoted rows added, which the source's offsets do not count. */
const PADDING = 1.25;

/**
 * Advances by the rows received, so that a source that gives fewer than it was asked for loses none. A page with no new
 * row lies among rows that the source counts and hides. It is passed by the most that a page is known to span.
 */
export const offset: Pattern = {
  follows: null,
  first: ({ start }) => ({ n: start }),
  next({ step }, { n = 0 }, { size }, { stalePages, largestPage }) {
    if (step !== undefined && size > step && size <= step * PADDING) return { n: n + step };
    const span = Math.min(largestPage || (step ?? 0), step ?? Infinity);
    return { n: n + (stalePages > 0 ? Math.max(size, span) : size) };
  },
};
