// An empty answer covers nothing where other rows predict some, until a test has confirmed it.
import { sum } from 'd3-array';
import { contains, encloses, overlaps, type Span, widthOf } from '../../core/span.js';
import { hasRows, type ObservedAnswer } from './answer.js';
import { rowsIn } from './digest.js';
import { SHORTEST_DAYS, TOO_MANY_TO_MISS } from './empty-stretches.js';

/** Whether rows that earlier runs stored, in the window or beside it, predict at least one row in it. */
export function storedRowsPredict({ span, storedNearby = [] }: ObservedAnswer, day: number): boolean {
  if (storedNearby.some((unit) => contains(span, unit))) return true;
  const distances = [
    storedNearby.filter((unit) => unit < span.start).map((unit) => span.start - unit),
    storedNearby.filter((unit) => unit >= span.end).map((unit) => unit - span.end + 1),
  ];
  return distances.some((side) => {
    if (side.length === 0) return false;
    const density = side.length / Math.max(day, ...side);
    const pause = Math.min(...side);
    // After a long pause, the source has stopped, and its old rows predict nothing.
    const isNextDoor = pause <= (SHORTEST_DAYS + 1) * day || density * pause <= TOO_MANY_TO_MISS / 2;
    return isNextDoor && density * Math.max(day, widthOf(span)) >= 1 / 2;
  });
}

/** Whether a dense answer of this scan lies beside the window, which is too wide to be empty by chance. */
export function neighbourPredicts({ span }: ObservedAnswer, neighbour: ObservedAnswer, day: number): boolean {
  const nextDoor = { start: span.start - SHORTEST_DAYS * day, end: span.end + SHORTEST_DAYS * day };
  const expectedRows = (neighbour.units.length / widthOf(neighbour.span)) * widthOf(span);
  return widthOf(span) > SHORTEST_DAYS * day && rowsIn(neighbour, nextDoor) > 0 && expectedRows >= 2 * TOO_MANY_TO_MISS;
}

/** A window that was answered empty although other answers had rows in it. */
export interface RefutedEmpty {
  readonly span: Span;
  /** The width of the widest window that has had a row since. */
  readonly widestSince: number;
}

/** What a scan knows about the source's empty answers. */
export interface EmptyAnswerFacts {
  readonly answers: readonly ObservedAnswer[];
  readonly refutedEmpties: readonly RefutedEmpty[];
  /** The width of the widest window that had a row, in any limit period. */
  readonly widestWithRows: number;
  /** The source gave an empty answer, and then rows for the same window. */
  readonly hadFalseEmpty: boolean;
}

/**
 * Whether a false empty answer points to a bad unit in its window, and not to a span limit: the same place was falsely
 * empty before, and windows as wide have had rows since.
 */
export const pointsToBadUnit = (answer: ObservedAnswer, { refutedEmpties }: EmptyAnswerFacts): boolean =>
  !hasRows(answer) &&
  refutedEmpties.some(({ span, widestSince }) => overlaps(span, answer.span) && widthOf(answer.span) <= widestSince);

/** Whether the answers with rows in or beside a window predict at least one row in a part of it. */
function predictsRowsInPart(window: Span, part: Span, answers: readonly ObservedAnswer[]): boolean {
  const touching = { start: window.start - 1, end: window.end + 1 };
  const near = answers.filter((other) => hasRows(other) && overlaps(touching, other.span));
  const density = sum(near, ({ units }) => units.length) / sum(near, ({ span }) => widthOf(span));
  return near.length > 0 && density * widthOf(part) >= 1 / 2;
}

/** Whether an empty answer must be tested before it covers anything. */
export function isSuspectEmpty(answer: ObservedAnswer, facts: EmptyAnswerFacts): boolean {
  if (hasRows(answer) || answer.emptiness === 'confirmed') return false;
  // A window that is wider than any with rows may have been empty for its width. It may as well have a bad day,
  // which empties each part that holds it, so its parts are still tested where the rows around it predict some.
  const liesInRefuted = facts.refutedEmpties.some(
    ({ span }) =>
      overlaps(span, answer.span) &&
      (widthOf(span) <= facts.widestWithRows || predictsRowsInPart(span, answer.span, facts.answers)),
  );
  return answer.emptiness === 'unexpected' || facts.hadFalseEmpty || liesInRefuted;
}

/** Whether a test has already confirmed that a wider window around the answer is empty. */
export const confirmsEmpty = (wider: ObservedAnswer, answer: ObservedAnswer): boolean =>
  wider.emptiness === 'confirmed' && wider.missing.size === 0 && encloses(wider.span, answer.span);
