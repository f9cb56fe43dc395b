import { greatest } from 'd3-array';
import { contains, hull, intersection, type Span, subtract, widthOf } from '../../core/span.js';
import { type PlanFacts, type PlannedRequest, unitAt } from './planned-request.js';

export const MOST_SEARCHES = 16;
const GOLDEN_RATIO = 0.618;

/**
 * The next request of a search for any row at all: narrow windows scattered over the range, one before it, and the
 * latest.
 */
export function searchForRow(tries: number, { observations: { known }, targets, bounds }: PlanFacts): PlannedRequest {
  const range = hull(targets) as Span;
  const width = Math.min(known.maxWidth, Math.max(known.day, Math.floor(known.maxWidth / 2 ** (2 + (tries % 4)))));
  const scattered = range.end - Math.floor(((tries * GOLDEN_RATIO) % 1) * widthOf(range));
  const isShort = widthOf(range) < MOST_SEARCHES * width;
  const end =
    tries === 2 ? bounds.end : tries === 1 || (isShort && tries > 2) ? range.start - (tries >> 1) * width : scattered;
  return { span: intersection(bounds, { start: end - width, end }) ?? unitAt(scattered - 1), purpose: 'any_row' };
}

/** A request far from those that were blocked or failed. It tells a bad day from an outage. */
export function tryElsewhere(
  open: readonly Span[],
  { observations, failureHistory, targets, storedUnits }: PlanFacts,
): PlannedRequest | null {
  const answered = [
    ...storedUnits.filter((unit) => !targets.some((target) => contains(target, unit))),
    ...observations.answers.map(({ span }) => span.start),
  ]
    .map(unitAt)
    .filter((span) => !failureHistory.isRisky(span));
  const known = failureHistory.streak.elsewhere === 0 ? answered.at(-1) : answered[0];
  if (known) return { span: known, purpose: 'outage', isElsewhere: true };
  const places = open.flatMap(({ start, end }) => [start, Math.floor((start + end) / 2), end - 1]);
  const unit = greatest(places, (place) =>
    Math.min(
      ...[...failureHistory.bad, ...subtract(targets, open)].map(({ start, end }) =>
        Math.max(start - place, place - end),
      ),
    ),
  );
  return unit === undefined ? null : { span: unitAt(unit), purpose: 'cover', isElsewhere: true };
}
