// The order in which a run asks for its time, where a budget may not reach to the end.
import { max } from 'd3-array';
import type { Outcome } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { intersect, subtract } from '../../core/span.js';
import { spansOf } from '../../coverage/coverage.js';
import type { StreamPlan } from '../strategies/strategy.js';
import { widestWindow } from '../stream.js';
import { TESTS } from './least-cost.js';

/** Some streams, each with the part of its wanted time that is asked for before the next pass begins. */
export type Pass = readonly StreamPlan[];

const ANSWERED: readonly Outcome[] = ['complete', 'accepted', 'truncated', 'failed', 'blocked'];

const windowLength = ({ stream }: StreamPlan) => widestWindow(stream.source) * stream.grid.length;

function passOf(plans: readonly StreamPlan[], partOf: (plan: StreamPlan) => readonly Span[]): Pass {
  return plans.flatMap((plan) => {
    const wanted = partOf(plan);
    const isLatest = wanted.at(-1)?.end === plan.wanted.at(-1)?.end;
    return wanted.length > 0 ? [{ ...plan, wanted, followsLateness: isLatest ? plan.followsLateness : null }] : [];
  });
}

/** The wanted time that has never had an answer, apart from the short time since the last update. */
function oldGaps(plan: StreamPlan): readonly Span[] {
  const { stream, ledger, wanted } = plan;
  if (!stream.source.coversTime) return ledger.some(({ outcome }) => ANSWERED.includes(outcome)) ? [] : wanted;
  const answered = ANSWERED.flatMap((outcome) => spansOf(ledger, outcome));
  const latest = max(answered, ({ end }) => end) ?? -Infinity;
  const gaps = subtract(wanted, answered).filter(
    ({ start, end }) => start < latest || end - start > windowLength(plan),
  );
  if (latest === -Infinity) return wanted;
  // A feed is read from its top, so its time cannot be divided.
  return stream.source.hasWindows || gaps.length === 0 ? gaps : wanted;
}

/** Gaps go first. The lookback, and time that has failed before, get what is left. */
export function gapsFirst(plans: readonly StreamPlan[]): Pass[] {
  const gaps = new Map(plans.map((plan) => [plan, oldGaps(plan)]));
  const gapsOf = (plan: StreamPlan) => gaps.get(plan) ?? [];
  return [passOf(plans, gapsOf), passOf(plans, (plan) => subtract(plan.wanted, gapsOf(plan)))];
}

/**
 * Every stream gets its recent time before any gets older time. Each pass takes a proof for each stream, so the first is
 * as long as `requests` can pay for, and each later one twice as long.
 */
export function newestFirst(plans: readonly StreamPlan[], requests: number): Pass[] {
  const archives = plans.filter(({ stream, wanted }) => stream.source.hasWindows && wanted.length > 0);
  const passes: Pass[] = [plans.filter(({ stream }) => !stream.source.hasWindows)];
  if (archives.length < 2) return [...passes, archives];
  const windows = Math.max(1, Math.floor(requests / archives.length) - TESTS);
  let length = windows * (max(archives, windowLength) ?? Infinity);
  let end = max(archives, ({ wanted }) => wanted.at(-1)?.end) ?? -Infinity;
  while (archives.some(({ wanted }) => (wanted[0] as Span).start < end)) {
    const slice = { start: end - length, end };
    passes.push(passOf(archives, ({ wanted }) => intersect(wanted, [slice])));
    [end, length] = [slice.start, 2 * length];
  }
  return passes;
}
