/** Half-open, `[start, end)`. In epoch milliseconds, unless a type says that it counts units of a grid. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export const ALL_TIME: Span = { start: -Infinity, end: Infinity };

export const widthOf = (span: Span): number => span.end - span.start;
export const contains = (span: Span, point: number): boolean => span.start <= point && point < span.end;
export const encloses = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;
export const overlaps = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;
export const sameSpan = (a: Span, b: Span): boolean => a.start === b.start && a.end === b.end;

export function intersection(a: Span, b: Span): Span | null {
  const start = Math.max(a.start, b.start);
  const end = Math.min(a.end, b.end);
  return start < end ? { start, end } : null;
}

/** Sorted and disjoint. Spans that touch, or lie at most `slack` apart, become one. */
export function union(spans: readonly Span[], slack = 0): Span[] {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of spans.filter((span) => span.start < span.end).sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end + slack) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

export function subtract(spans: readonly Span[], holes: readonly Span[]): Span[] {
  const cuts = union(holes);
  const rest: Span[] = [];
  let first = 0;
  for (const span of union(spans)) {
    let start = span.start;
    while (first < cuts.length && (cuts[first] as Span).end <= start) first++;
    for (let index = first; index < cuts.length; index++) {
      const cut = cuts[index] as Span;
      if (cut.start >= span.end) break;
      if (cut.start > start) rest.push({ start, end: cut.start });
      start = Math.max(start, cut.end);
    }
    if (start < span.end) rest.push({ start, end: span.end });
  }
  return rest;
}

export const intersect = (a: readonly Span[], b: readonly Span[]): Span[] => subtract(a, subtract(a, b));

/** The least span that encloses them all. */
export function hull(spans: readonly Span[]): Span | null {
  return spans.reduce<Span | null>(
    (all, span) => ({
      start: Math.min(span.start, all?.start ?? Infinity),
      end: Math.max(span.end, all?.end ?? -Infinity),
    }),
    null,
  );
}
