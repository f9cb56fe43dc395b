import { greatest, sum } from 'd3-array';
import { contains, encloses, overlaps, type Span, sameSpan, subtract, widthOf } from '../../core/span.js';
import { hasRows } from '../judge/answer.js';
import type { Side } from '../judge/verdict.js';
import { knownLoad } from './density.js';
import { type PlanFacts, type PlannedRequest, windowFrom } from './planned-request.js';

const MOST_PLACES = 48;
const NEWEST_PLACES = 3;

/**
 * A sample of the units that are known to have a row, spread over all answers, with the earliest and the latest among
 * them.
 */
export function knownUnits({ observations, storedUnits, bounds }: PlanFacts): number[] {
  const answers = observations.answers.filter(hasRows);
  const step = Math.ceil(answers.length / MOST_PLACES);
  const ends = [greatest(answers, ({ first }) => -first), greatest(answers, ({ last }) => last)];
  const each = Math.ceil(MOST_PLACES / Math.max(1, answers.length));
  const units = answers
    .filter((answer, index) => index % step === 0 || ends.includes(answer))
    .flatMap(({ units, last }) => [
      last,
      ...Array.from({ length: each }, (_, i) => units[Math.floor((i * units.length) / each)] as number),
    ]);
  // Once a stored row has proved gone, the others near it may have expired too. The newest are the last to go.
  const stored = observations.hasForgotten && answers.length === 0 ? storedUnits.slice(-NEWEST_PLACES) : storedUnits;
  return [...new Set([...units, ...stored])].filter(
    (unit) => contains(bounds, unit) && !observations.isForgotten(unit),
  );
}

/**
 * A request that tests the source's reach: the widest window, up to `width`, with a known row at its far end where no
 * cap is likely to hide it.
 */
export function reachTest(side: Side, width: number, facts: PlanFacts): Omit<PlannedRequest, 'purpose'> | null {
  const { bounds, observations, limits, failureHistory, targets } = facts;
  const units = knownUnits(facts);
  const around = (unit: number): Span => {
    const room = side === 'forward' ? unit + 1 - bounds.start : bounds.end - unit;
    return windowFrom(side === 'forward' ? unit + 1 : unit, Math.min(width, room), side === 'backward');
  };
  const places = units
    .map((unit) => ({ span: around(unit), expects: unit, side }))
    .filter(({ span }) => !failureHistory.isRisky(span));
  const densest = Math.max(
    0,
    ...observations.answers.map(
      (answer) => answer.units.length / Math.max(observations.known.day, answer.last - answer.first + 1),
    ),
  );
  const cost = (span: Span, expects: number): number => {
    const { rows, unseen } = knownLoad(span, observations.answers);
    // The weights only rank the places: a window that was cut comes last, and one that leaves the range before it.
    const cutPenalty = limits.cap?.cuts.some((cut) => sameSpan(cut.span, span)) ? 1e6 : 0;
    const rangePenalty = targets.some((target) => encloses(target, span)) ? 0 : limits.cap ? 1 : 1e5;
    // With a known row at the near end too, one request shows both sides.
    const other = side === 'forward' ? span.start : span.end - 1;
    const showsBoth =
      !limits.cap && other !== expects && knownLoad({ start: other, end: other + 1 }, observations.answers).rows > 0;
    const unsure = subtract(
      [span],
      observations.answers
        .filter((answer) => overlaps(answer.span, span) && answer.missing.size === 0)
        .map((answer) => answer.span),
    );
    return rows + (unseen + sum(unsure, widthOf)) * densest * 0.5 + cutPenalty + rangePenalty - (showsBoth ? 1e4 : 0);
  };
  const widest = Math.max(0, ...places.map(({ span }) => widthOf(span)));
  return (
    greatest(
      places.filter(({ span }) => widthOf(span) === widest),
      ({ span, expects }) => -cost(span, expects),
    ) ?? null
  );
}
