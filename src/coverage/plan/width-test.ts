import { greatest } from 'd3-array';
import { hull, widthOf } from '../../core/span.js';
import { hasRows, type ObservedAnswer } from '../judge/answer.js';
import { reachFor, type Side, sizeEvidence } from '../judge/verdict.js';
import { knownLoad } from './density.js';
import { ask, type EvidenceStep } from './evidence-step.js';
import { knownUnits, reachTest } from './known-rows.js';
import { type PlanFacts, unitAt } from './planned-request.js';

/** Asks for the window that would show the greatest reach that a pending answer still needs. */
export function widthTest(answers: readonly ObservedAnswer[], facts: PlanFacts): EvidenceStep {
  const { observations, pending } = facts;
  const { edges, known } = observations;
  const needs = answers.flatMap((answer) => {
    const { span } = answer;
    const expected = hull(pending.get(answer) ?? []) ?? span;
    const reach = reachFor(answer, sizeEvidence(answer, facts), observations);
    const lacks = (width: number, has: number) => width > Math.max(has, known.day);
    const [forward, backward] = [expected.end - span.start, span.end - expected.start];
    const own: { answer: ObservedAnswer; side: Side; width: number; isEdge?: boolean }[] = [];
    if (lacks(forward, reach.forward)) own.push({ answer, side: 'forward', width: forward });
    if (lacks(backward, reach.backward)) own.push({ answer, side: 'backward', width: backward });
    if (!hasRows(answer) && lacks(widthOf(span), reach.withRows)) {
      own.push({ answer, side: forward < backward ? 'backward' : 'forward', width: widthOf(span) });
    }
    const lacksEdge = (expected.end === span.end && !edges.last) || (expected.start === span.start && !edges.first);
    if (answer.after.withRows === 0 || lacksEdge) own.push({ answer, side: 'forward', width: 1, isEdge: true });
    return own;
  });
  const need = greatest(needs, ({ width }) => width);
  if (!need) return { giveUp: answers[0] as ObservedAnswer };
  const { answer, side, width } = need;
  if (need.isEdge) {
    const unit = greatest(
      knownUnits(facts).filter((unit) => !facts.failureHistory.isRisky(unitAt(unit))),
      (unit) => -knownLoad(unitAt(unit), observations.answers).rows,
    );
    return unit === undefined
      ? { giveUp: answer }
      : ask(answer, { span: unitAt(unit), purpose: 'known_row', expects: unit });
  }
  const test = reachTest(side, width, facts);
  if (test && (widthOf(test.span) === width || widthOf(test.span) > 1.2 * observations.maxima[side]))
    return ask(answer, { ...test, purpose: 'reach' });
  if (!facts.unreachable[side]) return { unreachable: side };
  return test && widthOf(test.span) > answer.after[side]
    ? ask(answer, { ...test, purpose: 'reach' })
    : { giveUp: answer };
}
