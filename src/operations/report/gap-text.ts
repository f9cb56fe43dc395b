import { DateTime } from 'luxon';
import { dayOf } from '../../core/grid.js';
import { describeSpan } from '../../core/period.js';
import type { Span } from '../../core/span.js';

interface Bounds {
  readonly start: string | null;
  readonly end: string | null;
}

export const spanOf = ({ start, end }: Bounds): Span | null =>
  start === null || end === null ? null : { start: Date.parse(start), end: Date.parse(end) };

export const describeBounds = (bounds: Bounds, zone: string): string => describeSpan(spanOf(bounds), zone);

export const describeOutcome = (outcome: string): string => outcome.replace('_', ' ');

export const describeReason = ({ outcome, reason }: { outcome: string; reason: string }): string =>
  reason.startsWith(describeOutcome(outcome)) ? reason : [describeOutcome(outcome), reason].filter(Boolean).join(': ');

/** The days that a range touches. */
export const describeDaysOf = ({ start, end }: Span, zone: string): string =>
  [...new Set([dayOf(start, zone), dayOf(end - 1, zone)])].join(' → ');

export function describeRange(range: Bounds | null, zone: string): string {
  const span = range && spanOf(range);
  return span ? describeDaysOf(span, zone) : '';
}

export const describeInstant = (instant: string, zone: string): string =>
  DateTime.fromISO(instant, { zone, locale: 'en-US' }).toFormat('yyyy-MM-dd HH:mm');
