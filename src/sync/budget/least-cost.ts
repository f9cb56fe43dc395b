import type { SourceConfig } from '../../config/dataset.js';

/** The answers that the proof of a scan takes at most, as a rule: two halves and a larger answer. */
export const TESTS = 3;

/** The requests of an answer with one page of rows. A count is one more, and so is the empty page that ends the others. */
export function leastPerAnswer({ count, total, pagination }: SourceConfig): number {
  const endsOnEmptyPage = pagination && !total && !count && !pagination.has_next && !pagination.next;
  return 1 + Number(Boolean(count)) + Number(Boolean(endsOnEmptyPage));
}
