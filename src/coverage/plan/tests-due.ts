import { sum } from 'd3-array';
import { widthOf } from '../../core/span.js';
import { hasRows, isRound } from '../judge/answer.js';
import { sizeEvidence, tiesForLargest } from '../judge/verdict.js';
import type { PlanFacts } from './planned-request.js';

/** How many answers may be pending, which is what a crash costs in requests. The bound grows as the scan gets long. */
const LEAST_PENDING = 16;
const MOST_PENDING = 48;

/** Whether to stop and gather evidence before the end: too much is pending, or a limit seems to be showing. */
export function testsAreDue(answersSoFar: number, facts: PlanFacts): boolean {
  const { observations, limits, pending, unreachable } = facts;
  const answers = [...pending.keys()];
  if (limits.cap) {
    if (limits.cap.keeps !== 'any' && !observations.interiorChecked) return answers.length >= 3;
    return answers.length >= MOST_PENDING;
  }
  if (answers.length >= Math.min(MOST_PENDING, Math.max(LEAST_PENDING, answersSoFar / 2))) return true;
  const ties = answers.filter(({ rows }) => rows === observations.maxima.rows).length;
  const looksCapped = answers.some(
    (answer) =>
      widthOf(answer.span) > 1 &&
      ((tiesForLargest(answer, observations) && (ties > 2 || !observations.sorted)) ||
        (isRound(answer.rows) && !answer.hadLargerBefore)) &&
      !sizeEvidence(answer, facts),
  );
  if (looksCapped) return true;
  // Narrow windows had rows, and wide ones have none.
  if (
    answers.filter((answer) => !hasRows(answer) && widthOf(answer.span) > 1.5 * observations.maxima.withRows).length >=
      2 &&
    observations.maxima.withRows > 0
  )
    return true;
  if (limits.spans.length > 0 || unreachable.forward || unreachable.backward || answers.length < 2) return false;
  const rows = sum(answers, ({ units }) => units.length);
  const reach = Math.max(observations.known.day, Math.min(observations.maxima.forward, observations.maxima.backward));
  const share = reach / Math.max(...answers.map(({ span }) => widthOf(span)));
  // Every row so far lies toward one end of its window, which chance seldom does.
  return share < 0.9 && share ** rows < 0.05;
}
