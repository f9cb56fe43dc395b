import { bisectLeft } from 'd3-array';
import { contains, type Span, sameSpan, widthOf } from '../../core/span.js';
import { hasRows, type ObservedAnswer } from '../judge/answer.js';
import { SHORTEST_DAYS } from '../judge/empty-stretches.js';
import { ask, type EvidenceStep } from './evidence-step.js';
import { type PlanFacts, unitAt, windowFrom } from './planned-request.js';
import { tightestLimit } from './width.js';

/** A window this many times as wide as the way to a known row is shifted to reach that row, and not widened. */
const SHIFT_RATIO = 8;

/**
 * Tests an empty answer that other rows contradict. Asking for it again would not do: a source that is empty for every
 * window over one bad day is empty twice. So the stored rows inside it are asked for alone, and then the window is asked
 * for together with a known row beside it. If that row comes and no other, the window really is empty.
 */
export function emptyTest(about: ObservedAnswer, facts: PlanFacts): EvidenceStep {
  const { answers } = facts.observations;
  const answerFor = (span: Span) =>
    answers.findLast((other) => other.askedAt > about.arrivedAt && sameSpan(other.span, span));
  const test = (span: Span) => ask(about, { span, purpose: 'empty_window' });

  const inside = about.storedNearby?.filter((unit) => contains(about.span, unit)) ?? [];
  const ends = widthOf(about.span) > 1 ? [inside.at(-1), inside[0]] : [];
  const untested = ends.find((unit) => unit !== undefined && !answerFor(unitAt(unit)));
  if (untested !== undefined) return test(unitAt(untested));

  // One unit may have lost its rows. Once two have, the other stored rows are no longer known rows either.
  const stored = [...new Set(about.storedNearby)];
  const lost = stored.filter((unit) => answerFor(unitAt(unit))?.units.length === 0);
  const hasLostRows = lost.length >= 2;
  const joints = windowsToKnownRows(
    about.span,
    hasLostRows ? [] : stored.filter((unit) => !lost.includes(unit)),
    facts,
  );
  for (const { unit, span } of joints) {
    const joint = answerFor(span);
    if (!joint) return test(span);
    if (hasRows(joint)) return { confirmEmpty: about };
    // The joint window is refuted only if the source still has the row that it lacks.
    if (joint.missing.size === 0 && !answerFor(unitAt(unit))) return test(unitAt(unit));
  }
  if (joints.some(({ span }) => answerFor(span)?.missing.size)) return { refuteEmpty: about };
  return hasLostRows || answerFor(about.span) ? { confirmEmpty: about } : test(about.span);
}

/** For the nearest known row on each side, a window that holds that row and all, or nearly all, of the answer's window. */
function windowsToKnownRows(span: Span, stored: readonly number[], facts: PlanFacts) {
  const { observations, bounds, failureHistory } = facts;
  const near = observations.answers.flatMap(({ units }) => {
    const [before, after] = [bisectLeft(units, span.start), bisectLeft(units, span.end)];
    return [units[before - 1], units[after]].filter((unit) => unit !== undefined);
  });
  const units = [...near, ...stored].filter((unit) => contains(bounds, unit) && !observations.isForgotten(unit));
  const before = Math.max(...units.filter((unit) => unit < span.start));
  const after = Math.min(...units.filter((unit) => unit >= span.end));
  const widest = Math.min(
    observations.known.maxWidth,
    Math.max(widthOf(span), (SHORTEST_DAYS + 1) * observations.known.day, tightestLimit(facts)?.good || Infinity),
  );
  return [
    { unit: after, way: after + 1 - span.end },
    { unit: before, way: span.start - before },
  ]
    .sort((a, b) => a.way - b.way)
    .map(({ unit, way }) => {
      const isShifted = widthOf(span) >= SHIFT_RATIO * way || (widthOf(span) + way > widest && 2 * way < widthOf(span));
      const width = widthOf(span) + (isShifted ? 0 : way);
      return { unit, span: unit === before ? windowFrom(unit, width, true) : windowFrom(unit + 1, width, false) };
    })
    .filter(({ unit, span }) => Number.isFinite(unit) && widthOf(span) <= widest && !failureHistory.isRisky(span));
}
