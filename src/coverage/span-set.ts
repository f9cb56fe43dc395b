import { bisector } from 'd3-array';
import { intersection, overlaps, type Span, subtract, union } from '../core/span.js';

const byEnd = bisector((span: Span) => span.end);
const byStart = bisector((span: Span) => span.start);

/** Of sorted, disjoint spans: the positions of those that overlap or touch a span. */
export const touching = (spans: readonly Span[], span: Span): [first: number, end: number] => [
  byEnd.left(spans, span.start),
  byStart.right(spans, span.end),
];

/** Sorted, disjoint spans, which can be searched and changed without going through them all. */
export class SpanSet {
  readonly spans: Span[];

  constructor(spans: readonly Span[] = []) {
    this.spans = union(spans);
  }

  /** Those that overlap or touch the span. */
  near(span: Span): Span[] {
    return this.spans.slice(...touching(this.spans, span));
  }

  overlaps(span: Span): boolean {
    return this.near(span).some((each) => overlaps(each, span));
  }

  add(span: Span): void {
    const [first, end] = touching(this.spans, span);
    this.spans.splice(first, end - first, ...union([span, ...this.spans.slice(first, end)]));
  }

  /** Removes the time of a span, and gives what was removed. */
  take(span: Span): Span[] {
    const [first, end] = touching(this.spans, span);
    const near = this.spans.slice(first, end);
    const taken = near.flatMap((each) => intersection(each, span) ?? []);
    if (taken.length > 0) this.spans.splice(first, end - first, ...subtract(near, [span]));
    return taken;
  }
}
