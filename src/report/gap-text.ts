import { describeSpan } from '../model/period.js';
import type { Span } from '../model/span.js';

interface Bounds {
  readonly start: string | null;
  readonly end: string | null;
}

export const spanOf = ({ start, end }: Bounds): Span | null =>
  start === null || end === null ? null : { start: Date.parse(start), end: Date.parse(end) };

export const describeBounds = (bounds: Bounds, zone: string): string => describeSpan(spanOf(bounds), zone);

export const describeOutcome = (outcome: string): string => outcome.replace('_', ' ');
