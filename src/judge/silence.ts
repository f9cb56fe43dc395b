import { contains, intersection, type Span, widthOf } from '../model/span.js';
import { type Answer, hasRows } from './answer.js';
import { rowsIn } from './profile.js';

const SHORTEST_DAYS = 3;
/** By chance, a stretch that should hold this many rows is empty once in 3,000 times. */
const TOO_MANY_TO_MISS = 8;

/** Stretches where the answer has no rows although it is dense around them. Weekends and other habits are not among them. */
export function silencesOf(answer: Answer, day: number, neighbours: readonly Answer[]): Span[] {
  const { span, units } = answer;
  if (!hasRows(answer)) {
    const nextDoor = { start: span.start - SHORTEST_DAYS * day, end: span.end + SHORTEST_DAYS * day };
    const isOdd = neighbours.some(
      (other) =>
        rowsIn(other, nextDoor) > 0 &&
        (other.units.length / widthOf(other.span)) * widthOf(span) >= 2 * TOO_MANY_TO_MISS,
    );
    return isOdd && widthOf(span) > SHORTEST_DAYS * day ? [span] : [];
  }
  const quiet: Span[] = [];
  let start = span.start;
  for (let index = 0; index <= units.length; index++) {
    const end = units[index] ?? span.end;
    if (end - start >= day) quiet.push({ start, end });
    start = end + 1;
  }
  const usual = quiet.map(widthOf).sort((a, b) => b - a)[2] ?? 0;
  const busy = { start: answer.first, end: answer.last + 1 };
  const expectedRows = (silence: Span): number => {
    const reach = Math.max(widthOf(silence), 14 * day);
    const sides = [
      intersection(busy, { start: silence.start - reach, end: silence.start }),
      intersection(busy, { start: silence.end, end: silence.end + reach }),
    ].filter((side) => side !== null);
    const rows = sides.reduce((sum, side) => sum + rowsIn(answer, side), 0);
    const width = sides.reduce((sum, side) => sum + widthOf(side), 0);
    return rows < TOO_MANY_TO_MISS ? 0 : (rows / Math.max(width, day)) * widthOf(silence);
  };
  return quiet.filter(
    (silence) =>
      widthOf(silence) >= Math.max(SHORTEST_DAYS * day, 1.5 * usual + day) && expectedRows(silence) >= TOO_MANY_TO_MISS,
  );
}

/** The answer is for little more than the silence, over which an earlier one was silent too, rightly as far as is known. */
export const isSecondAsking = (answer: Answer, silence: Span, earlier: readonly Answer[]): boolean =>
  widthOf(answer.span) <= 2 * widthOf(silence) &&
  earlier.some((other) =>
    other.silences.some((known) => {
      const common = intersection(known, silence);
      const isAlike = common !== null && widthOf(common) >= 0.8 * Math.max(widthOf(known), widthOf(silence));
      return isAlike && ![...other.missing.keys()].some((unit) => contains(known, unit));
    }),
  );
