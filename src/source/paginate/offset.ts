import type { Pattern } from './pattern.js';

/** A page that passes `step` by no more than this has promoted rows added, which the source's offsets do not count. */
const PADDING = 1.25;

/**
 * Advances by the rows received, so that no row is lost if the source gives fewer than it was asked for. A page with no
 * new row lies among rows that the source counts but hides, so the offset then moves by a whole page.
 */
export const offset: Pattern = {
  follows: null,
  first: ({ start }) => ({ n: start }),
  positionOf: ({ start }, row) => ({ n: start + row }),
  next({ step }, { n = 0 }, { size }, { stalePages, largestPage, repeatsSince }) {
    if (step !== undefined && size > step && size <= step * PADDING) return { n: n + step };
    const span = Math.min(largestPage || (step ?? 0), step ?? Infinity);
    // At the last offset of a repeated page, only a source that rounds offsets down can serve several of its rows again.
    const lastOffset = (repeatsSince?.n ?? -Infinity) + span - 1;
    if (size > 1 && n + size - 1 <= lastOffset) return { n: lastOffset };
    return { n: n + (stalePages > 0 ? Math.max(size, span) : size) };
  },

  leadsPastEmptyPage: ({ start }, { n = 0 }, { hidesRows, statedTotal }) => hidesRows || n - start < (statedTotal ?? 0),

  // Where offsets count hidden rows, two pages can show the same rows only if those fit into their overlap.
  causeOfRepeat({ n = 0 }, since, size, span) {
    const overlap = span - (n - (since.n ?? 0));
    if (overlap <= 0) return null;
    return size <= overlap ? 'hidden_rows' : 'rounding';
  },

  drift({ step }, sizes) {
    if (step === undefined) return null;
    // The last page may be short.
    const odd = sizes.slice(0, -1).find((size) => size !== step) ?? sizes.find((size) => size > step);
    if (odd === undefined) return null;
    return { message: `a page had ${odd} rows where \`step\` is ${step}. The offset follows the rows`, skips: false };
  },
};
