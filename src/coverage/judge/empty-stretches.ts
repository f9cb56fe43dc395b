import { sum } from 'd3-array';
import { contains, intersection, type Span, widthOf } from '../../core/span.js';
import type { ObservedAnswer } from './answer.js';
import { rowsIn } from './digest.js';

/** A pause of this many days is a long weekend, and no sign of a fault. */
export const SHORTEST_DAYS = 3;
/** By chance, a stretch that should hold this many rows is empty once in 3,000 times. */
export const TOO_MANY_TO_MISS = 8;

/**
 * The stretches in which an answer has no rows although the time around them is dense. Pauses that recur, such as
 * weekends, do not count.
 */
export function emptyStretchesOf(answer: Pick<ObservedAnswer, 'span' | 'units'>, day: number): Span[] {
  const { span, units } = answer;
  if (units.length === 0) return [];
  const quiet: Span[] = [];
  let start = span.start;
  for (let index = 0; index <= units.length; index++) {
    const end = units[index] ?? span.end;
    if (end - start >= day) quiet.push({ start, end });
    start = end + 1;
  }
  const usual = quiet.map(widthOf).sort((a, b) => b - a)[2] ?? 0;
  const busy = { start: units[0] as number, end: (units.at(-1) as number) + 1 };
  const expectedRows = (stretch: Span): number => {
    const reach = Math.max(widthOf(stretch), 14 * day);
    const sides = [
      intersection(busy, { start: stretch.start - reach, end: stretch.start }),
      intersection(busy, { start: stretch.end, end: stretch.end + reach }),
    ].filter((side) => side !== null);
    const rows = sum(sides, (side) => rowsIn(answer, side));
    const width = sum(sides, widthOf);
    return rows < TOO_MANY_TO_MISS ? 0 : (rows / Math.max(width, day)) * widthOf(stretch);
  };
  return quiet.filter(
    (stretch) =>
      widthOf(stretch) >= Math.max(SHORTEST_DAYS * day, 1.5 * usual + day) && expectedRows(stretch) >= TOO_MANY_TO_MISS,
  );
}

/**
 * Whether an answer confirms an empty stretch: it was asked for little more than the stretch, and an earlier answer
 * that is not known to lack rows was empty there too.
 */
export const isSecondAsking = (answer: ObservedAnswer, stretch: Span, earlier: readonly ObservedAnswer[]): boolean =>
  widthOf(answer.span) <= 2 * widthOf(stretch) &&
  earlier.some((other) =>
    other.emptyStretches.some((known) => {
      const common = intersection(known, stretch);
      const isAlike = common !== null && widthOf(common) >= 0.8 * Math.max(widthOf(known), widthOf(stretch));
      return isAlike && ![...other.missing.keys()].some((unit) => contains(known, unit));
    }),
  );
