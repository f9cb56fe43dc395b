import { max, sort } from 'd3-array';
import { overlaps, type Span } from '../../core/span.js';
import { windowToAudit } from '../../coverage/lookback.js';
import type { StreamPlan } from './strategy.js';

/** Up to so many partitions are all audited in every update. */
const FEW_PARTITIONS = 4;
/** Of more, one in so many is. They share their source's lateness, so these speak for the others. */
const ONE_IN = 50;

/** The older windows that an update under `lookback: auto` asks for again: those that have waited longest. */
export function auditsOf(plans: readonly StreamPlan[]): Map<StreamPlan, Span> {
  const due = plans.flatMap((plan) => {
    const { ledger, wanted, followsLateness } = plan;
    const latest = wanted.at(-1);
    const span =
      latest && followsLateness && windowToAudit(ledger, { start: followsLateness.start, end: latest.start });
    if (!span) return [];
    const covering = ledger.filter((entry) => entry.outcome === 'complete' && entry.span && overlaps(entry.span, span));
    return [{ plan, span, askedIn: max(covering, ({ run }) => run) ?? 0 }];
  });
  const count = plans.length <= FEW_PARTITIONS ? plans.length : Math.max(1, Math.floor(plans.length / ONE_IN));
  const longestWaiting = sort(due, (a, b) => a.askedIn - b.askedIn || b.span.end - a.span.end);
  return new Map(longestWaiting.slice(0, count).map(({ plan, span }) => [plan, span]));
}
