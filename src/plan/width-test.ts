import { type Answer, hasRows } from '../judge/answer.js';
import type { Side } from '../judge/verdict.js';
import { reachFor, sizeEvidence } from '../judge/verdict.js';
import { hull, widthOf } from '../model/span.js';
import { knownLoad } from './density.js';
import { knownUnits, reachTest } from './known-rows.js';
import { bestOf, type Situation, unitAt } from './order.js';

import { ask, type Step } from './step.js';

/** Asks for the window that would show the greatest reach that a pending answer still needs. */
export function widthTest(answers: readonly Answer[], situation: Situation): Step {
  const { dossier, pending } = situation;
  const { edges, terms } = dossier;
  const needs = answers.flatMap((answer) => {
    const { span } = answer;
    const promised = hull(pending.get(answer) ?? []) ?? span;
    const reach = reachFor(answer, sizeEvidence(answer, situation), dossier);
    const lacks = (width: number, has: number) => width > Math.max(has, terms.day);
    const [forward, backward] = [promised.end - span.start, span.end - promised.start];
    const needs: { answer: Answer; side: Side; width: number; isEdge?: boolean }[] = [];
    if (lacks(forward, reach.forward)) needs.push({ answer, side: 'forward', width: forward });
    if (lacks(backward, reach.backward)) needs.push({ answer, side: 'backward', width: backward });
    if (!hasRows(answer) && lacks(widthOf(span), reach.withRows)) {
      needs.push({ answer, side: forward < backward ? 'backward' : 'forward', width: widthOf(span) });
    }
    const lacksEdge = (promised.end === span.end && !edges.last) || (promised.start === span.start && !edges.first);
    if (answer.after.withRows === 0 || lacksEdge) needs.push({ answer, side: 'forward', width: 1, isEdge: true });
    return needs;
  });
  const need = bestOf(needs, ({ width }) => width);
  if (!need) return { giveUp: answers[0] as Answer };
  const { answer, side, width } = need;
  if (need.isEdge) {
    const unit = bestOf(
      knownUnits(situation).filter((unit) => !situation.setbacks.isRisky(unitAt(unit))),
      (unit) => -knownLoad(unitAt(unit), dossier.answers).rows,
    );
    return unit === undefined
      ? { giveUp: answer }
      : ask(answer, { span: unitAt(unit), purpose: 'known_row', expects: unit });
  }
  const test = reachTest(side, width, situation);
  if (test && widthOf(test.span) === width) return ask(answer, { ...test, purpose: 'reach' });
  if (test && widthOf(test.span) > 1.2 * dossier.era[side]) return ask(answer, { ...test, purpose: 'reach' });
  if (!situation.unreachable[side]) return { unreachable: side };
  return test && widthOf(test.span) > answer.after[side]
    ? ask(answer, { ...test, purpose: 'reach' })
    : { giveUp: answer };
}
