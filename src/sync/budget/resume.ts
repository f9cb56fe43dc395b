import { HOUR, MINUTE } from '../../core/duration.js';
import { ALL_TIME, subtract } from '../../core/span.js';
import { isFailure } from '../../coverage/coverage.js';
import type { RunPlan } from '../run-plan.js';
import type { StreamPlan } from '../strategies/strategy.js';

/** How old a run's end may be for another run to finish its range. */
const MOST_AGE = HOUR;
/** Clocks of different machines may differ by this much. */
const SKEW = MINUTE;

/** What a stream has not been answered since `end`, of the wanted time before it. */
function undone(plan: StreamPlan, end: number): StreamPlan {
  const { stream, ledger, wanted } = plan;
  const answers = ledger.filter(
    ({ outcome, askedAt }) => askedAt >= end - SKEW && (outcome === 'complete' || isFailure(outcome)),
  );
  if (answers.length === 0 && !stream.source.hasWindows) return plan;
  const done = answers.map(({ span }) => span ?? ALL_TIME);
  const rest = subtract(wanted, [...done, { start: end, end: Infinity }]);
  return { ...plan, wanted: rest, followsLateness: answers.length > 0 ? null : plan.followsLateness };
}

/**
 * The plan that finishes what a recent run, which ended at `end`, has left undone. Null if that run is too old.
 * Without this, each of many small runs would owe every stream the seconds since the last, and none would be complete.
 */
export function resumedPlan(plan: RunPlan, end: number, now: number): RunPlan | null {
  if (plan.range.end < now || end < now - MOST_AGE || end <= plan.range.start) return null;
  const streams = plan.streams.map((each) => undone(each, Math.min(end, now)));
  return { ...plan, range: { start: plan.range.start, end: Math.min(end, now) }, streams };
}
