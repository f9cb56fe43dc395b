import { type Grid, toTime, toUnits } from '../model/grid.js';
import type { Finding } from '../model/ledger.js';
import { intersect, subtract } from '../model/span.js';
import type { DetailFailures } from './deliver.js';

/** A row without its detail page keeps its unit of time open. One without a time keeps the whole finding open. */
export function withoutFailedDetails(
  findings: readonly Finding[],
  details: DetailFailures | null | undefined,
  grid: Grid,
): Finding[] {
  if (!details) return [...findings];
  const failed = { outcome: details.outcome, evidence: details.reason };
  const units = details.times.map((time) =>
    time === null ? { start: -Infinity, end: Infinity } : toTime(grid, toUnits(grid, { start: time, end: time + 1 })),
  );
  return findings.flatMap((finding): Finding[] => {
    if (finding.outcome !== 'complete') return [finding];
    if (!finding.span) return [{ span: null, ...failed }];
    return [
      ...subtract([finding.span], units).map((span) => ({ ...finding, span })),
      ...intersect([finding.span], units).map((span) => ({ span, ...failed })),
    ];
  });
}
