import { greatest } from 'd3-array';
import { widthOf } from '../../core/span.js';
import { LEAST_CAP, type ObservedAnswer } from '../judge/answer.js';
import { isSuspectEmpty } from '../judge/empty-answers.js';
import {
  isClearedBy,
  mayBeCut,
  mayBeMerelySmaller,
  needsHalves,
  reachesTotalByCopies,
  sizeEvidence,
} from '../judge/verdict.js';
import { fullerWindow } from './density.js';
import { emptyTest } from './empty-test.js';
import { ask, type EvidenceStep } from './evidence-step.js';
import { type PlanFacts, unitAt } from './planned-request.js';
import { controlTest, halvesTest, interiorTest, singleUnitTest, spotCheck, steadyTest } from './size-tests.js';
import { widthTest } from './width-test.js';

const MOST_TESTS = 6;

/** What would give the pending answers the evidence that they lack: size first, as its tests often show reach too. */
export function nextTest(facts: PlanFacts): EvidenceStep {
  const { observations, limits, pending } = facts;
  const answers = [...pending.keys()];
  const exhausted = answers.find(({ tests }) => tests >= MOST_TESTS);
  if (exhausted) return { giveUp: exhausted };
  const empty = answers.find((answer) => isSuspectEmpty(answer, observations));
  if (empty) return emptyTest(empty, facts);
  const doubled = answers.find(reachesTotalByCopies);
  if (doubled) return ask(doubled, { span: unitAt(doubled.doubled as number), purpose: 'copies' });
  const unsized = answers
    .filter((answer) => answer.rows >= LEAST_CAP || needsHalves(answer, observations))
    .filter((answer) => !sizeEvidence(answer, facts));

  const partlyWhole = unsized.filter((answer) => mayBeCut(answer, facts));
  const [cut] = partlyWhole;
  if (cut && !observations.interiorChecked) return interiorTest(cut, facts);
  const awaitsSteadyCap = (answer: ObservedAnswer) =>
    partlyWhole.includes(answer) ? answer.saidShort !== null : !isClearedBy(answer, observations.maxima, facts);
  const nearCap = limits.cap && !limits.cap.steady ? unsized.find(awaitsSteadyCap) : undefined;
  if (nearCap) return steadyTest(nearCap, facts);

  const others = unsized.filter((answer) => !partlyWhole.includes(answer));
  const spot = limits.cap || observations.sorted || observations.spotChecked ? undefined : spotCheck(others, facts);
  if (spot) return spot;
  const largest = greatest(
    others.filter((answer) => needsHalves(answer, observations) || !isClearedBy(answer, observations.maxima, facts)),
    ({ rows }) => rows,
  );
  const fuller =
    largest &&
    mayBeMerelySmaller(largest, observations) &&
    !needsHalves(largest, observations) &&
    largest.tests === 0 &&
    fullerWindow(facts);
  if (fuller) return ask(largest, { span: fuller, purpose: 'larger_answer' });
  if (largest) return widthOf(largest.span) > 1 ? halvesTest(largest, facts) : singleUnitTest(largest, facts);
  return controlTest(others, facts) ?? widthTest(answers, facts);
}
