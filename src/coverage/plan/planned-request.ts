import type { Span } from '../../core/span.js';
import type { ObservedAnswer } from '../judge/answer.js';
import type { JudgeFacts, Side } from '../judge/verdict.js';
import type { FailureHistory } from './failure-history.js';

export type Purpose =
  /** Requests that cover time. Their rows are stored. */
  | 'cover'
  | 'halves'
  | 'again'
  | 'divide'
  /** Requests that only test other answers. Their rows are not stored. */
  | 'larger_answer'
  | 'reach'
  | 'interior'
  | 'spot'
  | 'copies'
  | 'steady_cap'
  | 'wider'
  | 'known_row'
  | 'empty_window'
  | 'any_row'
  | 'span_limit'
  | 'outage';

/** A request that the scan wants sent. Spans count grid units. */
export interface PlannedRequest {
  readonly span: Span;
  readonly purpose: Purpose;
  /** The answer that this request tests. */
  readonly about?: ObservedAnswer;
  /** The earlier answer whose window this request repeats. */
  readonly repeats?: ObservedAnswer;
  /** A unit that is known to have a row. */
  readonly expects?: number;
  readonly side?: Side;
  /** Set for a request far from those that failed. If it fails too, that points to an outage. */
  readonly isElsewhere?: boolean;
  /** A wider span that this request samples. If the request fails, the whole span counts as failed. */
  readonly standsFor?: Span;
}

export const isStored = ({ purpose }: Pick<PlannedRequest, 'purpose'>): boolean =>
  ['cover', 'halves', 'again', 'divide'].includes(purpose);

/** What a plan is drawn from. */
export interface PlanFacts extends JudgeFacts {
  readonly targets: readonly Span[];
  readonly bounds: Span;
  readonly storedUnits: readonly number[];
  readonly failureHistory: Readonly<FailureHistory>;
  /** The answers that await their evidence, and what each would then cover. */
  readonly pending: ReadonlyMap<ObservedAnswer, readonly Span[]>;
}

export const unitAt = (start: number): Span => ({ start, end: start + 1 });

/** A window that begins at `edge`, or going backward, ends there. */
export const windowFrom = (edge: number, width: number, forward: boolean): Span =>
  forward ? { start: edge, end: edge + width } : { start: edge - width, end: edge };
