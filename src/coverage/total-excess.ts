import type { SourceConfig } from '../config/dataset.js';
import { type Span, widthOf } from '../core/span.js';
import { LEAST_CAP } from './judge/answer.js';
import type { AnswerDigest } from './judge/digest.js';
import type { StopReason } from './plan/stop.js';

/** One hidden row makes every window around it short by one, and a cap gives every window the same size. */
const LEAST_PLACES_AND_SIZES = 3;

type Counts = Pick<AnswerDigest, 'total' | 'distinct' | 'copies' | 'cut'>;

function countDisjoint(spans: readonly Span[]): number {
  let [count, edge] = [0, -Infinity];
  for (const { start, end } of spans.toSorted((a, b) => a.end - b.end)) {
    if (start >= edge) [count, edge] = [count + 1, end];
  }
  return count;
}

/** Notices a total that is too high by the same amount in every window, which narrower windows cannot cure. */
export class TotalExcess {
  /** Null until it is seen to be steady. */
  steady: number | null = null;
  #least = Infinity;
  /** The answers that are short by the least amount. A cap may take more from others. */
  #answers: { readonly span: Span; readonly rows: number }[] = [];

  /** `span` counts grid units. */
  add(span: Span, { total, distinct, copies, cut }: Counts): void {
    const rows = distinct + copies;
    if (total === null || cut || (total === 0 && rows === 0) || this.steady !== null) return;
    const excess = total === distinct ? 0 : total - rows;
    if (excess < this.#least) [this.#least, this.#answers] = [excess, []];
    if (excess <= 0 || excess > this.#least) return;
    this.#answers.push({ span, rows });
    const isSteady =
      this.#answers.some((answer) => widthOf(answer.span) === 1 || answer.rows < LEAST_CAP) &&
      new Set(this.#answers.map((answer) => answer.rows)).size >= LEAST_PLACES_AND_SIZES &&
      countDisjoint(this.#answers.map((answer) => answer.span)) >= LEAST_PLACES_AND_SIZES;
    if (isSteady) this.steady = excess;
  }
}

export const stopForExcess = ({ count }: SourceConfig, excess: number): StopReason => ({
  code: 'total_offset',
  outcome: 'failed',
  reason: `the total is always ${excess} more than the rows, however narrow the window. If no row is missing, ${count ? 'remove `count`' : 'set `total_is: estimate`'}`,
});
