import type { Answer } from '../judge/answer.js';
import type { Case, Side } from '../judge/verdict.js';
import type { Span } from '../model/span.js';
import type { Setbacks } from './setbacks.js';

export type Purpose =
  /** To cover time. These are stored. */
  | 'cover'
  | 'halves'
  | 'again'
  | 'divide'
  /** Only as evidence. These are not. */
  | 'larger_answer'
  | 'reach'
  | 'interior'
  | 'spot'
  | 'copies'
  | 'steady_cap'
  | 'wider'
  | 'known_row'
  | 'any_row'
  | 'span_limit'
  | 'outage';

/** A request that the walk wants sent. Spans count grid units. */
export interface Order {
  readonly span: Span;
  readonly purpose: Purpose;
  /** The answer for whose sake it is sent. */
  readonly about?: Answer;
  /** The answer whose window it asks for again. */
  readonly repeats?: Answer;
  /** A unit that is known to have a row. */
  readonly expects?: number;
  readonly side?: Side;
  /** Sent far from what has failed, so its failure points to an outage. */
  readonly isElsewhere?: boolean;
  /** If it fails, this span fails with it. */
  readonly standsFor?: Span;
}

export const isStored = ({ purpose }: Pick<Order, 'purpose'>): boolean =>
  ['cover', 'halves', 'again', 'divide'].includes(purpose);

/** What a plan is drawn from. */
export interface Situation extends Case {
  readonly targets: readonly Span[];
  readonly bounds: Span;
  readonly hints: readonly number[];
  readonly setbacks: Setbacks;
  /** The answers that await their evidence, and what each would then cover. */
  readonly pending: ReadonlyMap<Answer, readonly Span[]>;
}

export const unitAt = (start: number): Span => ({ start, end: start + 1 });

/** A window that begins at `edge`, or going backward, ends there. */
export const windowFrom = (edge: number, width: number, forward: boolean): Span =>
  forward ? { start: edge, end: edge + width } : { start: edge - width, end: edge };

export function bestOf<T>(items: Iterable<T>, score: (item: T) => number): T | undefined {
  let best: T | undefined;
  let highest = -Infinity;
  for (const item of items) {
    const value = score(item);
    if (best === undefined || value > highest) [best, highest] = [item, value];
  }
  return best;
}
