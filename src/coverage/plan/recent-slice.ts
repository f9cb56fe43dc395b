import { intersect, type Span, widthOf } from '../../core/span.js';
import { goesForward } from './next-window.js';
import type { PlanFacts } from './planned-request.js';

/** How many answers a slice takes. The last one of each is only partly full. */
const ANSWERS = 4;

/** Gets recent time first from a source whose cut answers keep their oldest rows, and which is therefore read forward. */
export class RecentSlice {
  #start = Infinity;

  /** The open time that is to be covered before any that is older. */
  of(open: readonly Span[], facts: PlanFacts): readonly Span[] {
    const end = open.at(-1)?.end;
    if (end === undefined) return open;
    if (!goesForward(facts)) return open.slice(-1);
    if (end <= this.#start) {
      const cut = facts.limits.cap?.cuts.at(-1);
      const stride = cut
        ? widthOf({ start: cut.span.start, end: cut.last })
        : Math.min(...facts.limits.spans.map(({ good }) => good));
      this.#start = end - ANSWERS * Math.max(1, stride);
    }
    return intersect(open, [{ start: this.#start, end }]);
  }
}
