import { hasRows } from '../judge/answer.js';
import type { Side } from '../judge/verdict.js';
import { contains, encloses, overlaps, type Span, sameSpan, subtract, widthOf } from '../model/span.js';
import { knownLoad } from './density.js';
import { bestOf, type Order, type Situation, windowFrom } from './order.js';

const MOST_PLACES = 48;

/** A spread of the units that are known to have a row, with both ends of every answer among them. */
export function knownUnits({ dossier, hints, bounds }: Situation): number[] {
  const answers = dossier.answers.filter(hasRows);
  const step = Math.ceil(answers.length / MOST_PLACES);
  const ends = [bestOf(answers, ({ first }) => -first), bestOf(answers, ({ last }) => last)];
  const each = Math.ceil(MOST_PLACES / Math.max(1, answers.length));
  const units = answers
    .filter((answer, index) => index % step === 0 || ends.includes(answer))
    .flatMap(({ units, last }) => [
      last,
      ...Array.from({ length: each }, (_, i) => units[Math.floor((i * units.length) / each)] as number),
    ]);
  return [...new Set([...units, ...hints])].filter((unit) => contains(bounds, unit) && !dossier.isForgotten(unit));
}

/** A window with a known row at its far end, where no cap is likely to hide it. The widest that fits, up to `width`. */
export function reachTest(side: Side, width: number, situation: Situation): Omit<Order, 'purpose'> | null {
  const { bounds, dossier, limits, setbacks, targets } = situation;
  const known = knownUnits(situation);
  const around = (unit: number): Span => {
    const room = side === 'forward' ? unit + 1 - bounds.start : bounds.end - unit;
    return windowFrom(side === 'forward' ? unit + 1 : unit, Math.min(width, room), side === 'backward');
  };
  const places = known
    .map((unit) => ({ span: around(unit), expects: unit, side }))
    .filter(({ span }) => !setbacks.isRisky(span));
  const densest = Math.max(
    0,
    ...dossier.answers.map(
      (answer) => answer.units.length / Math.max(dossier.terms.day, answer.last - answer.first + 1),
    ),
  );
  const cost = (span: Span, expects: number): number => {
    const { rows, unseen } = knownLoad(span, dossier.answers);
    const isCut = limits.cap?.cuts.some((cut) => sameSpan(cut.span, span)) ? 1e6 : 0;
    const leavesRange = targets.some((target) => encloses(target, span)) ? 0 : limits.cap ? 1 : 1e5;
    // With a known row at the near end too, one request shows both sides.
    const other = side === 'forward' ? span.start : span.end - 1;
    const showsBoth =
      !limits.cap && other !== expects && knownLoad({ start: other, end: other + 1 }, dossier.answers).rows > 0;
    const unsure = subtract(
      [span],
      dossier.answers
        .filter((answer) => overlaps(answer.span, span) && answer.missing.size === 0)
        .map((answer) => answer.span),
    );
    return (
      rows +
      (unseen + unsure.reduce((sum, part) => sum + widthOf(part), 0)) * densest * 0.5 +
      isCut +
      leavesRange -
      (showsBoth ? 1e4 : 0)
    );
  };
  const widest = Math.max(0, ...places.map(({ span }) => widthOf(span)));
  return (
    bestOf(
      places.filter(({ span }) => widthOf(span) === widest),
      ({ span, expects }) => -cost(span, expects),
    ) ?? null
  );
}
