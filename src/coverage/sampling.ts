// Draws days at random, and says what a draw shows about all of them.
import { createHash } from 'node:crypto';
import { bisectRight, cumsum } from 'd3-array';
import type { Grid } from '../core/grid.js';
import { type Span, widthOf } from '../core/span.js';

const CONFIDENCE = 0.95;

/** The units that lie wholly inside a span of time. Null if there are none. */
export function wholeUnits(grid: Grid, span: Span): Span | null {
  const units = { start: grid.indexOf(span.start - 1) + 1, end: grid.indexOf(span.end) };
  return units.start < units.end ? units : null;
}

/** Up to `count` different units out of the stretches, each as likely as any other. One seed gives one draw. */
export function drawUnits<Stretch extends { readonly units: Span }>(
  stretches: readonly Stretch[],
  count: number,
  seed: number,
): { stretch: Stretch; unit: number }[] {
  const ends = cumsum(stretches, ({ units }) => widthOf(units));
  const total = ends.at(-1) ?? 0;
  // The first steps of a Fisher-Yates shuffle, which keeps only the places that it has changed.
  const swapped = new Map<number, number>();
  return Array.from({ length: Math.min(count, total) }, (_, step) => {
    const random = createHash('sha256').update(`${seed} ${step}`).digest().readUIntBE(0, 6) / 2 ** 48;
    const place = step + Math.floor(random * (total - step));
    const drawn = swapped.get(place) ?? place;
    swapped.set(place, swapped.get(step) ?? step);
    const index = bisectRight(ends, drawn);
    const stretch = stretches[index] as Stretch;
    return { stretch, unit: stretch.units.start + drawn - (ends[index - 1] ?? 0) };
  });
}

/** The chance of at most `hits` in `tries`. The terms are logarithms, since the first ones are too small for a double. */
function binomialCdf(hits: number, tries: number, chance: number): number {
  let term = tries * Math.log1p(-chance);
  let sum = Math.exp(term);
  for (let each = 1; each <= hits; each++) {
    term += Math.log(((tries - each + 1) / each) * (chance / (1 - chance)));
    sum += Math.exp(term);
  }
  return sum;
}

/** The one-sided 95% Clopper-Pearson bound: the share at which so few would differ in only 5% of draws. */
export function upperBound(differing: number, asked: number): number {
  if (differing >= asked) return 1;
  let [low, high] = [differing / asked, 1];
  while (high - low > 1e-13) {
    const middle = (low + high) / 2;
    if (binomialCdf(differing, asked, middle) > 1 - CONFIDENCE) low = middle;
    else high = middle;
  }
  return high;
}
