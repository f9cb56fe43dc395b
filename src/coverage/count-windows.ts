import type { LedgerEntry } from '../core/ledger.js';
import { subtract } from '../core/span.js';
import { isFailure, spansOf } from './coverage.js';

export type WindowEntry = Pick<LedgerEntry, 'answer' | 'span' | 'outcome'>;

/**
 * The windows that one stream had in one run: an entry for each answer and outcome, without the failures that another
 * answer made good.
 */
export function windowsOf<Entry extends WindowEntry>(entries: readonly Entry[]): Entry[] {
  const complete = spansOf(entries, 'complete');
  const standing = entries.filter(
    ({ span, outcome }) => !isFailure(outcome) || !span || subtract([span], complete).length > 0,
  );
  return [...new Map(standing.map((entry) => [`${entry.answer} ${entry.outcome}`, entry])).values()];
}

export function countOutcomes(
  windows: readonly WindowEntry[],
): Record<'complete' | 'truncated' | 'failed' | 'blocked', number> {
  const counts = { complete: 0, truncated: 0, failed: 0, blocked: 0 };
  for (const { outcome } of windows) if (outcome === 'complete' || isFailure(outcome)) counts[outcome]++;
  return counts;
}
