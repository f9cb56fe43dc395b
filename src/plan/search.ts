import { contains, hull, intersection, type Span, subtract, widthOf } from '../model/span.js';
import { bestOf, type Order, type Situation, unitAt } from './order.js';

export const MOST_SEARCHES = 16;
const GOLDEN_RATIO = 0.618;

/** With no row in sight: narrower windows scattered over the range, one before it, and the latest. */
export function searchForRow(tries: number, { dossier: { terms }, targets, bounds }: Situation): Order {
  const range = hull(targets) as Span;
  const width = Math.min(terms.maxWidth, Math.max(terms.day, Math.floor(terms.maxWidth / 2 ** (2 + (tries % 4)))));
  const scattered = range.end - Math.floor(((tries * GOLDEN_RATIO) % 1) * widthOf(range));
  const isShort = widthOf(range) < MOST_SEARCHES * width;
  const end =
    tries === 2 ? bounds.end : tries === 1 || (isShort && tries > 2) ? range.start - (tries >> 1) * width : scattered;
  return { span: intersection(bounds, { start: end - width, end }) ?? unitAt(scattered - 1), purpose: 'any_row' };
}

/** After a block, or after smallest windows failed: one somewhere else, which tells a bad day from an outage. */
export function tryElsewhere(open: readonly Span[], { dossier, setbacks, targets, hints }: Situation): Order | null {
  const answered = [
    ...hints.filter((unit) => !targets.some((target) => contains(target, unit))),
    ...dossier.answers.map(({ span }) => span.start),
  ]
    .map(unitAt)
    .filter((span) => !setbacks.isRisky(span));
  const known = setbacks.streak.elsewhere === 0 ? answered.at(-1) : answered[0];
  if (known) return { span: known, purpose: 'outage', isElsewhere: true };
  const places = open.flatMap(({ start, end }) => [start, Math.floor((start + end) / 2), end - 1]);
  const unit = bestOf(places, (place) =>
    Math.min(
      ...[...setbacks.bad, ...subtract(targets, open)].map(({ start, end }) => Math.max(start - place, place - end)),
    ),
  );
  return unit === undefined ? null : { span: unitAt(unit), purpose: 'cover', isElsewhere: true };
}
