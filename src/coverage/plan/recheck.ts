import { contains, encloses, hull, overlaps, widthOf } from '../../core/span.js';
import { isFarSmaller, isRound, LEAST_CAP, type ObservedAnswer } from '../judge/answer.js';
import type { CoverageState } from '../judge/coverage-state.js';
import { rowsIn } from '../judge/digest.js';
import { type PlannedRequest, unitAt } from './planned-request.js';

/**
 * The next request of a recheck. It asks whether a row that the answer lacks is still there, and then whether the
 * window lacks it again.
 */
export function recheckRequest(
  about: ObservedAnswer,
  { observations: { edges }, targets }: Readonly<CoverageState>,
): PlannedRequest {
  const { span } = about;
  const [unit = span.start] = about.missing.keys();
  const atUnprovedEdge = (unit === span.start || unit === span.end - 1) && !(edges.first && edges.last);
  if (about.recheck === 'none' && (about.lacksEarlierRows || atUnprovedEdge)) {
    return { span: unitAt(unit), purpose: 'known_row', about, expects: unit };
  }
  return { span, purpose: targets.some((target) => encloses(target, span)) ? 'again' : 'larger_answer', about };
}

/**
 * Whether the source has lost a known row: its unit was asked for alone, the answer is too small for a cap to have cut
 * it, and the row is not in it.
 */
export const showsRowGone = (
  { expects, about }: PlannedRequest,
  answer: ObservedAnswer,
  { observations }: Readonly<CoverageState>,
): boolean =>
  expects !== undefined &&
  answer.missing.has(expects) &&
  (answer.rows < LEAST_CAP || isFarSmaller(answer, observations.maxima) || answer.rows < (about?.rows ?? 0));

export function concludeRecheck(
  about: ObservedAnswer,
  request: PlannedRequest,
  answer: ObservedAnswer | null,
  { observations }: Readonly<CoverageState>,
): void {
  if (answer && request.purpose === 'known_row' && about.recheck === 'none')
    observations.setRecheck(about, 'unit_asked');
  else if (!answer || request.purpose === 'known_row') observations.setRecheck(about, 'confirmed');
  else if (answer.missing.size > 0) {
    observations.setRecheck(about, 'confirmed');
    observations.setRecheck(answer, 'confirmed');
  } else observations.noteRecovery(about);
}

/** Whether the parts confirm the whole answer. If they do, that is noted. */
export function concludeHalves(
  whole: ObservedAnswer,
  parts: readonly (ObservedAnswer | null)[],
  { observations, limits }: Readonly<CoverageState>,
): boolean {
  const mayBeMerelyLargest = (part: ObservedAnswer) =>
    widthOf(part.span) === 1 && !isRound(part.rows) && !limits.cap && observations.known.rememberedCap === null;
  const agreeing = parts.filter(
    (part): part is ObservedAnswer =>
      part !== null &&
      !part.saidShort &&
      part.missing.size === 0 &&
      (part.rows < whole.rows || mayBeMerelyLargest(part)),
  );
  const span = hull(agreeing.map((part) => part.span));
  const lacking = [...whole.missing.keys()];
  const holes = whole.emptyStretches.filter((stretch) => lacking.some((unit) => contains(stretch, unit)));
  // Where the whole was cut, its parts have checked its inside, as `interior` evidence requires.
  if (limits.cap?.cuts.includes(whole) && agreeing.some((part) => rowsIn(whole, part.span) >= whole.units.length / 3))
    observations.noteInteriorChecked();
  if (!span || agreeing.length < parts.length) return false;
  if (lacking.some((unit) => contains(span, unit) && !holes.some((hole) => contains(hole, unit)))) return false;
  const emptyStretches = whole.emptyStretches.filter(
    (stretch) =>
      holes.includes(stretch) ||
      !overlaps(stretch, span) ||
      agreeing.some((part) => widthOf(part.span) > widthOf(stretch) && overlaps(part.span, stretch)),
  );
  observations.noteHalves(whole, { span, parts: agreeing }, emptyStretches);
  return true;
}
