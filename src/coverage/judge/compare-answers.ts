import { contains, type Span } from '../../core/span.js';
import { isFarSmaller, LEAST_CAP, type ObservedAnswer } from './answer.js';
import { compareDigests } from './digest.js';

/** An answer that lacks fewer rows than this may not be cut: the source may have changed between two requests. */
export const FEW_MISSING = 5;

interface ComparisonFacts {
  /** The source was seen to gain rows during this scan. */
  readonly isGrowing: boolean;
  /** By unit, when it was seen to have lost its rows at the source. */
  readonly lostRowsAt: ReadonlyMap<number, number>;
  /** The later answer was put together from several requests. */
  readonly divided: boolean;
}

export interface Comparison {
  /** The positions, in the later answer, of the rows that both hold. */
  readonly shared: number[];
  /** The unit of each row that the answer lacks, where no change at the source explains that. */
  readonly earlierLacks: readonly number[];
  readonly laterLacks: readonly number[];
  /** A cut is the likeliest reason for what either lacks. */
  readonly pointsToCut: boolean;
}

/** Whether the rows that only a later answer has may have been added since: they are few, and no limit could have hidden them. */
function mayBeAdded(units: readonly number[], earlier: ObservedAnswer): boolean {
  const { rows, span, after } = earlier;
  const reached = { start: span.end - after.backward, end: span.start + after.forward };
  const isClearOfAnyCap = rows < LEAST_CAP || isFarSmaller(earlier, after);
  return units.length < FEW_MISSING && isClearOfAnyCap && units.every((unit) => contains(reached, unit));
}

/** Holds two answers against each other in the time that they have in common. */
export function compareAnswers(
  earlier: ObservedAnswer,
  later: ObservedAnswer,
  common: Span,
  { isGrowing, lostRowsAt, divided }: ComparisonFacts,
): Comparison {
  const { onlyFirst, onlySecond, shared } = compareDigests(earlier, later, common);
  const stopAlike = earlier.rows === later.rows && earlier.span.start !== later.span.start;
  return {
    shared,
    earlierLacks: isGrowing && mayBeAdded(onlySecond, earlier) ? [] : onlySecond,
    laterLacks: onlyFirst.filter((unit) => (lostRowsAt.get(unit) ?? 0) < earlier.arrivedAt),
    pointsToCut: earlier.rows >= LEAST_CAP && (divided || stopAlike),
  };
}
