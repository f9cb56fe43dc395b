import { hasRows, isRound } from '../judge/answer.js';
import { sizeEvidence, tiesForLargest } from '../judge/verdict.js';
import { widthOf } from '../model/span.js';
import type { Situation } from './order.js';

/** What a crash may cost in requests: this many, growing to the most as the walk gets long. */
const LEAST_PENDING = 16;
const MOST_PENDING = 48;

/** Whether to stop and gather evidence before the end: too much is pending, or a limit seems to be showing. */
export function testsAreDue(answersSoFar: number, situation: Situation): boolean {
  const { dossier, limits, pending, unreachable } = situation;
  const answers = [...pending.keys()];
  if (limits.cap) {
    if (limits.cap.keeps !== 'any' && !dossier.interiorChecked) return answers.length >= 3;
    return answers.length >= MOST_PENDING;
  }
  if (answers.length >= Math.min(MOST_PENDING, Math.max(LEAST_PENDING, answersSoFar / 2))) return true;
  const ties = answers.filter(({ rows }) => rows === dossier.era.rows).length;
  const looksCapped = answers.some(
    (answer) =>
      widthOf(answer.span) > 1 &&
      ((tiesForLargest(answer, dossier) && (ties > 2 || !dossier.sorted)) ||
        (isRound(answer.rows) && !answer.hadLargerBefore)) &&
      !sizeEvidence(answer, situation),
  );
  if (looksCapped) return true;
  // Narrow windows had rows, and wide ones have none.
  if (
    answers.filter((answer) => !hasRows(answer) && widthOf(answer.span) > 1.5 * dossier.era.withRows).length >= 2 &&
    dossier.era.withRows > 0
  )
    return true;
  if (limits.spans.length > 0 || unreachable.forward || unreachable.backward || answers.length < 2) return false;
  const rows = answers.reduce((sum, answer) => sum + answer.units.length, 0);
  const reach = Math.max(dossier.terms.day, Math.min(dossier.era.forward, dossier.era.backward));
  const share = reach / Math.max(...answers.map(({ span }) => widthOf(span)));
  // Every row so far lies toward one end of its window, which chance seldom does.
  return share < 0.9 && share ** rows < 0.05;
}
