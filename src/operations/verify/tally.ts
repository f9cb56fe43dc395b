import Big from 'big.js';
import { group } from 'd3-array';
import type { Span } from '../../core/span.js';

/** Stored records that share their filtered values and lie between the same two bounds. */
export interface Group {
  /** How many bounds are at or before their time. Null for records that have none. */
  readonly bucket: number | null;
  /** The canonical value of each filtered field. */
  readonly values: readonly (string | null)[];
  /** Their number, or the sum of a field. */
  readonly amount: string;
}

interface Limits {
  readonly span: Span;
  readonly values: readonly (string | null)[];
}

/** Adds up groups for checks that filter on the same fields, so that one query serves them all. */
export function createTally(checks: readonly Limits[]) {
  const edges = new Set(checks.flatMap(({ span }) => [span.start, span.end]));
  const bounds = [...edges].filter(Number.isFinite).sort((a, b) => a - b);
  const places = new Map([[-Infinity, 0], ...bounds.map((bound, index) => [bound, index + 1] as const)]);
  const placeOf = (edge: number) => places.get(edge) ?? Infinity;
  const counters = checks.map(({ span, values }) => ({
    key: JSON.stringify(values),
    first: placeOf(span.start),
    end: placeOf(span.end),
    total: Big(0),
  }));
  const byValues = group(counters, ({ key }) => key);
  return {
    bounds,
    add({ bucket, values, amount }: Group): void {
      for (const counter of byValues.get(JSON.stringify(values)) ?? []) {
        const { first, end } = counter;
        if (bucket === null ? first > 0 || end < Infinity : bucket < first || bucket >= end) continue;
        counter.total = counter.total.plus(amount);
      }
    },
    /** In the order of the checks. */
    totals: (): string[] => counters.map(({ total }) => total.toFixed()),
  };
}
