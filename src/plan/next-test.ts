import { type Answer, LEAST_CAP } from '../judge/answer.js';
import {
  isOutgrown,
  leansOnCopies,
  mayBeCut,
  mayBeMerelySmaller,
  needsHalves,
  sizeEvidence,
} from '../judge/verdict.js';
import { widthOf } from '../model/span.js';
import { fullerWindow } from './density.js';
import { bestOf, type Situation, unitAt } from './order.js';
import { controlTest, halvesTest, interiorTest, singleUnitTest, spotCheck, steadyTest } from './size-tests.js';
import { ask, type Step } from './step.js';
import { widthTest } from './width-test.js';

const MOST_TESTS = 6;

/** What would give the pending answers the evidence that they lack: size first, as its tests often show reach too. */
export function nextTest(situation: Situation): Step {
  const { dossier, limits, pending } = situation;
  const answers = [...pending.keys()];
  const worn = answers.find(({ tests }) => tests >= MOST_TESTS);
  if (worn) return { giveUp: worn };
  const doubled = answers.find(leansOnCopies);
  if (doubled) return ask(doubled, { span: unitAt(doubled.doubled as number), purpose: 'copies' });
  const unsized = answers
    .filter((answer) => answer.rows >= LEAST_CAP || needsHalves(answer, dossier))
    .filter((answer) => !sizeEvidence(answer, situation));

  const salvaged = unsized.filter((answer) => mayBeCut(answer, situation));
  const [cut] = salvaged;
  if (cut && !dossier.interiorChecked) return interiorTest(cut, situation);
  const awaitsSteadyCap = (answer: Answer) =>
    salvaged.includes(answer) ? answer.saidShort !== null : !isOutgrown(answer, dossier.era, situation);
  const nearCap = limits.cap && !limits.cap.steady ? unsized.find(awaitsSteadyCap) : undefined;
  if (nearCap) return steadyTest(nearCap, situation);

  const others = unsized.filter((answer) => !salvaged.includes(answer));
  const spot = limits.cap || dossier.sorted || dossier.spotChecked ? undefined : spotCheck(others, situation);
  if (spot) return spot;
  const largest = bestOf(
    others.filter((answer) => needsHalves(answer, dossier) || !isOutgrown(answer, dossier.era, situation)),
    ({ rows }) => rows,
  );
  const fuller =
    largest &&
    mayBeMerelySmaller(largest, dossier) &&
    !needsHalves(largest, dossier) &&
    largest.tests === 0 &&
    fullerWindow(situation);
  if (fuller) return ask(largest, { span: fuller, purpose: 'larger_answer' });
  if (largest) return widthOf(largest.span) > 1 ? halvesTest(largest, situation) : singleUnitTest(largest, situation);
  return controlTest(others, situation) ?? widthTest(answers, situation);
}
