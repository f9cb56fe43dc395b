import { findingOf } from '../core/failure.js';
import { type Grid, toTime, toUnits } from '../core/grid.js';
import type { Finding } from '../core/ledger.js';
import { ALL_TIME, intersect, subtract } from '../core/span.js';
import type { Detailed } from '../source/source.js';

/** The rows of one answer whose detail page did not come. They are stored without it. */
export interface DetailFailures {
  readonly outcome: 'failed' | 'blocked';
  readonly reason: string;
  readonly times: readonly (number | null)[];
}

export function detailFailuresOf(failures: Detailed['failures']): DetailFailures | null {
  const [first] = failures;
  if (!first) return null;
  const { outcome, evidence } = findingOf(first.failure);
  const pages = failures.length === 1 ? 'a detail page' : `${failures.length} detail pages`;
  return { outcome, reason: `${pages} did not come: ${evidence}`, times: failures.map(({ row }) => row.at) };
}

/** A row without its detail page keeps its unit of time open. One without a time keeps the whole finding open. */
export function withoutFailedDetails(
  findings: readonly Finding[],
  details: DetailFailures | null | undefined,
  grid: Grid,
): Finding[] {
  if (!details) return [...findings];
  const failed = { outcome: details.outcome, evidence: details.reason };
  const units = details.times.map((time) =>
    time === null ? ALL_TIME : toTime(grid, toUnits(grid, { start: time, end: time + 1 })),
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
