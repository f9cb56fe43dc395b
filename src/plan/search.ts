import { hull, intersection, type Span, widthOf } from '../model/span.js';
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

/** After smallest windows failed: one somewhere else, which tells a bad day from an outage. */
export function tryElsewhere(open: readonly Span[], { dossier, setbacks }: Situation): Order | null {
  const answered = dossier.answers.map(({ span }) => unitAt(span.start)).filter((span) => !setbacks.isRisky(span));
  const known = setbacks.streak.smallest % 2 === 0 ? answered.at(-1) : answered[0];
  if (known) return { span: known, purpose: 'outage' };
  const places = open.flatMap(({ start, end }) => [start, Math.floor((start + end) / 2), end - 1]);
  const unit = bestOf(places, (place) =>
    Math.min(...setbacks.bad.map(({ start, end }) => Math.max(start - place, place - end))),
  );
  return unit === undefined ? null : { span: unitAt(unit), purpose: 'cover' };
}
