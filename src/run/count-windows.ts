import type { LedgerEntry } from '../model/ledger.js';
import { subtract } from '../model/span.js';
import { isSetback, spansOf } from '../plan/coverage.js';
import type { Summary } from './summary.js';

export type WindowEntry = Pick<LedgerEntry, 'answer' | 'span' | 'outcome'>;

/** Of one stream in one run: an entry for each answer and outcome, without the setbacks that another answer made good. */
export function windowsOf<Entry extends WindowEntry>(entries: readonly Entry[]): Entry[] {
  const complete = spansOf(entries, 'complete');
  const standing = entries.filter(
    ({ span, outcome }) => !isSetback(outcome) || !span || subtract([span], complete).length > 0,
  );
  return [...new Map(standing.map((entry) => [`${entry.answer} ${entry.outcome}`, entry])).values()];
}

export function countOutcomes(windows: readonly WindowEntry[]): Summary['windows'] {
  const counts = { complete: 0, truncated: 0, failed: 0, blocked: 0 };
  for (const { outcome } of windows) if (outcome === 'complete' || isSetback(outcome)) counts[outcome]++;
  return counts;
}
