import type { Pattern } from './pattern.js';

/** Pages differ by less than this factor where a source only hides or promotes a few rows. */
const CHANGE = 1.5;

export const pageNumber: Pattern = {
  follows: null,
  first: ({ start }) => ({ n: start }),
  positionOf: ({ start, step = 1 }, row, size) => ({ n: start + Math.floor(row / size) * step }),
  next: ({ step = 1 }, { n = 0 }) => ({ n: n + step }),

  // When numbered pages grow, the next number starts further on, and the rows before it are never served.
  hasOutgrown: (size, largestBefore) => largestBefore > 0 && size >= largestBefore * CHANGE,

  drift({ step }, sizes) {
    if (sizes.length < 2) return null;
    // The last page may be short.
    const least = sizes.slice(0, -1).reduce((a, b) => Math.min(a, b));
    const most = sizes.reduce((a, b) => Math.max(a, b));
    if (step !== undefined && least < step) {
      return { message: `a page had ${least} rows where \`step\` is ${step}. Use \`type: offset\``, skips: true };
    }
    return most >= least * CHANGE ? { message: `pages had from ${least} to ${most} rows`, skips: false } : null;
  },
};
