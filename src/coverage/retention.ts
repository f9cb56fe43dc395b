import { group } from 'd3-array';
import { type Finding, keptFromOf, type LedgerEntry, type Verdict } from '../core/ledger.js';
import { intersect, subtract } from '../core/span.js';
import { spansOf } from './coverage.js';

/**
 * The verdicts that take back coverage which a retention has made false. From the run `since` on, the source has been
 * empty before `keptFrom`, so its answers cover nothing there that an earlier run had not covered.
 */
export function verdictsUnderRetention(ledger: readonly LedgerEntry[], keptFrom: number, since: number): Verdict[] {
  const earlier = spansOf(
    ledger.filter(({ run }) => run < since),
    'complete',
  );
  const holes = subtract([{ start: -Infinity, end: keptFrom }], earlier);
  const holesIn = ({ span, outcome }: LedgerEntry) => (span && outcome === 'complete' ? intersect([span], holes) : []);
  return [
    ...group(
      ledger.filter(({ run }) => run >= since),
      ({ answer }) => answer,
    ),
  ]
    .filter(([, entries]) => entries.some((entry) => holesIn(entry).length > 0))
    .map(([answer, entries]) => ({
      answer,
      findings: entries.flatMap((entry): Finding[] => {
        const { span, outcome, evidence, kinds } = entry;
        const lost = holesIn(entry);
        return [
          ...lost.map((span) => ({
            span,
            outcome: 'truncated' as const,
            evidence: 'it lies before the oldest record that the source keeps',
          })),
          ...subtract(span ? [span] : [], lost).map((span) => ({ span, outcome, evidence, kinds })),
        ];
      }),
    }));
}

/** The `expired` entries that name the source's present limit. The first says when it was found. */
export function entriesOfRetention<Entry extends LedgerEntry>(ledger: readonly Entry[]): Entry[] {
  const expired = ledger.filter(({ outcome }) => outcome === 'expired');
  const keptFrom = keptFromOf(expired);
  return expired.slice(expired.findLastIndex(({ span }) => span?.end !== keptFrom) + 1);
}

/**
 * Whether `verdictsUnderRetention` may have something to take back. Each `expired` entry is written after those verdicts,
 * so it stands for all answers before it. The ledger may be folded: an entry that was joined may hide a later run.
 */
export function hasUnjudgedAnswers(ledger: readonly LedgerEntry[], keptFrom: number, since: number): boolean {
  const latest = ledger.findLast(({ outcome }) => outcome === 'expired');
  const judgedTo = latest?.span?.end === keptFrom ? latest.answer : 0;
  return ledger.some(
    ({ answer, run, age, outcome, span }) =>
      answer > judgedTo &&
      (run >= since || age !== undefined) &&
      outcome === 'complete' &&
      span &&
      span.start < keptFrom,
  );
}
