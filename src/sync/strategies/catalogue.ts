import type { Finding } from '../../core/ledger.js';
import { ALL_TIME } from '../../core/span.js';
import { endsLikeLimit, judgeCatalogue } from '../../coverage/catalogue.js';
import { catalogueCoverage } from '../../coverage/coverage.js';
import type { RunContext } from '../context.js';
import type { StoredAnswer } from '../fetch-task.js';
import { taskFor } from '../pipeline.js';
import type { Stream } from '../stream.js';
import { labelOf } from '../stream.js';
import type { ListingPlan } from './listing.js';
import { readListings } from './listing.js';
import type { Strategy } from './strategy.js';
/** A catalogue has no time to ask by. Every run reads it whole, and it is as its latest reading left it. */
export const catalogue: Strategy = {
  wanted: ({ ledger, mode }) => (mode !== 'gaps' || catalogueCoverage(ledger).gaps.length > 0 ? [ALL_TIME] : []),
  firstWindows: (_stream, span) => [span],
  fetch: (run, plans) =>
    readListings(run, plans, async ({ stream, wanted }) => (wanted.length > 0 ? planReading(run, stream) : null)),
  refetch: (run, stream) => readListings(run, [stream], async () => planReading(run, stream), false),
  coverage: catalogueCoverage,
  keysForCut: ({ pagination, window }) => [
    ...(pagination ? (['pagination.max_pages'] as const) : []),
    'partitions',
    ...(window.row_cap === undefined ? [] : (['window.row_cap'] as const)),
  ],
};

function planReading(run: RunContext, stream: Stream): ListingPlan {
  const judge = ({ digest: listing, failure }: StoredAnswer): Finding[] => {
    if (failure) return [];
    const finding = judgeCatalogue(listing, stream.source.window.row_cap);
    if (
      finding.outcome === 'complete' &&
      listing.total === null &&
      listing.end.kind === 'doubtful' &&
      endsLikeLimit(listing)
    ) {
      const message = `${labelOf(stream)}: the pages end after ${listing.rows} rows as a depth limit would (${listing.end.reason}). A \`total\` would tell`;
      run.tally.warn({ code: 'doubtful_end', subject: labelOf(stream), message });
    }
    return [{ span: null, ...finding }];
  };
  const task = { ...taskFor(run, stream, { isIndivisible: true }), window: null, coveredBefore: [] };
  return { stream, task, judge, emptySpan: null };
}
