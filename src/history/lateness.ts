import { DAY } from '../core/duration.js';
import type { Row } from '../core/row.js';
import { contains } from '../core/span.js';
import type { FinishedAnswer } from './answer.js';

/** How many records came how many whole days late. */
export interface LatenessBucket {
  readonly basis: 'published' | 'observed';
  readonly days: number;
  readonly records: number;
}

/** Takes one sample from each record that is new to its source. `late` has the times of those in covered time. */
export function measureLateness(answer: FinishedAnswer, records: readonly Row[]) {
  const histogram = { observed: new Map<number, number>(), published: new Map<number, number>() };
  const add = (buckets: Map<number, number>, delay: number) => {
    const days = Math.max(0, Math.floor(delay / DAY));
    buckets.set(days, (buckets.get(days) ?? 0) + 1);
  };
  const late: number[] = [];
  for (const { at, publishedAt, deleted } of records) {
    if (at === null || deleted) continue;
    if (answer.coveredBefore.some((span) => contains(span, at))) {
      late.push(at);
      add(histogram.observed, answer.askedAt - at);
    } else if (publishedAt !== null) add(histogram.published, publishedAt - at);
  }
  const lateness = (['observed', 'published'] as const).flatMap((basis) =>
    [...histogram[basis]].map(([days, records]): LatenessBucket => ({ basis, days, records })),
  );
  return { late, lateness };
}
