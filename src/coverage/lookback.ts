import { sum } from 'd3-array';
import { DAY } from '../core/duration.js';
import type { LedgerEntry } from '../core/ledger.js';
import { intersection, type Span, subtract } from '../core/span.js';

export interface Lateness {
  readonly days: number;
  readonly records: number;
}

const LEAST_DAYS = 60;
const MOST_DAYS = 730;
/** The latest 1% of records, and at least three, do not set the lookback. */
const OUTLIER_SHARE = 0.01;
const LEAST_OUTLIERS = 3;
/** A lookback cannot see records that are later than itself, so it is this much longer than the lateness seen. */
const HEADROOM = 1.5;

export const recordsIn = (buckets: readonly Lateness[]): number => sum(buckets, ({ records }) => records);

/** The lateness of the `rank`th most punctual record, counted from 1. */
export function latenessAt(buckets: readonly Lateness[], rank: number): number | null {
  let seen = 0;
  for (const { days, records } of buckets.toSorted((a, b) => a.days - b.days)) {
    seen += records;
    if (seen >= rank) return rank > 0 ? days : null;
  }
  return null;
}

/**
 * The lookback for `auto`. Published and observed lateness count apart, so that many punctual `published` times cannot
 * hide an index that lags.
 */
export function autoLookback(buckets: readonly (Lateness & { readonly basis: string })[]): number {
  const needs = [...new Set(buckets.map(({ basis }) => basis))].map((basis) => {
    const own = buckets.filter((bucket) => bucket.basis === basis);
    const records = recordsIn(own);
    return HEADROOM * (latenessAt(own, records - Math.max(LEAST_OUTLIERS, Math.floor(records * OUTLIER_SHARE))) ?? 0);
  });
  return Math.min(MOST_DAYS, Math.ceil(Math.max(LEAST_DAYS, ...needs))) * DAY;
}

/**
 * The stretch to ask for next, if late records lie near the far end of what was asked for again. They suggest more
 * beyond it.
 */
export function furtherBack(asked: Span, lateTimes: readonly number[], now: number): Span | null {
  const depth = now - asked.start;
  const isNearEnd = (time: number) => time >= asked.start && time < asked.start + depth / 3;
  return lateTimes.some(isNearEnd) ? { start: asked.start - Math.max(30 * DAY, depth / 2), end: asked.start } : null;
}

/** The older window that has waited longest to be asked for again. Of those from one run, the most recent in time. */
export function windowToAudit(ledger: readonly LedgerEntry[], older: Span): Span | null {
  const complete = ledger.flatMap(({ outcome, span, run }) => {
    const part = outcome === 'complete' && span && intersection(span, older);
    return part ? [{ span: part, run }] : [];
  });
  for (const { span, run } of complete.toSorted((a, b) => a.run - b.run || b.span.end - a.span.end)) {
    const unseen = subtract(
      [span],
      complete.filter((other) => other.run > run).map((other) => other.span),
    ).at(-1);
    if (unseen) return unseen;
  }
  return null;
}
