import type { Finding } from '../../core/ledger.js';
import { ALL_TIME } from '../../core/span.js';
import { endsLikeLimit, judgeCatalogue } from '../../coverage/catalogue.js';
import { catalogueCoverage } from '../../coverage/coverage.js';
import { believeEnding, doubtEnding, endingOf } from '../../coverage/ending.js';
import type { RunContext } from '../context.js';
import type { StoredAnswer } from '../fetch-task.js';
import { taskFor } from '../pipeline.js';
import type { Stream } from '../stream.js';
import { labelOf } from '../stream.js';
import type { ListingPlan } from './listing.js';
import { readListings } from './listing.js';
import { longestWaitingFirst } from './side-by-side.js';
import type { Strategy, StreamPlan } from './strategy.js';
/** A catalogue has no time to ask by. Every run reads it whole, and it is as its latest reading left it. */
export const catalogue: Strategy = {
  wanted: ({ ledger, mode }) => (mode !== 'gaps' || catalogueCoverage(ledger).gaps.length > 0 ? [ALL_TIME] : []),
  firstWindows: (_stream, span) => [span],
  fetch: (run, plans) => run.endings.storeAfter(() => readCatalogues(run, longestWaitingFirst(plans), true)),
  refetch: (run, stream) => readCatalogues(run, [{ stream, wanted: [ALL_TIME] }], false),
  coverage: catalogueCoverage,
  keysForCut: ({ pagination, window }) => [
    ...(pagination ? (['pagination.max_pages'] as const) : []),
    'partitions',
    ...(window.row_cap === undefined ? [] : (['window.row_cap'] as const)),
  ],
};

function readCatalogues(
  run: RunContext,
  plans: readonly Pick<StreamPlan, 'stream' | 'wanted'>[],
  isCounted: boolean,
): Promise<void> {
  return readListings(
    run,
    plans,
    async ({ stream, wanted }) => (wanted.length > 0 ? planReading(run, stream) : null),
    isCounted,
  );
}

function planReading(run: RunContext, stream: Stream): ListingPlan {
  const task = { ...taskFor(run, stream, { isIndivisible: true }), window: null, coveredBefore: [] };
  const judge = async (answer: StoredAnswer) =>
    answer.failure
      ? []
      : [{ answer: answer.id, findings: [{ span: null, ...(await judgeReading(run, stream, answer)) }] }];
  return { stream, task, judge, emptySpan: null };
}

/** Keeps the size of a full page, so that the next run knows whether its budget reaches. */
function notePageSize({ budget, habits }: RunContext, { source }: Stream, [first, second]: readonly number[]): void {
  const known = habits.get(source.name);
  if (known && first && second && budget.left(source) < Infinity) known.rowsPerPage = first;
}

/** Judges a reading that has rows, and keeps its ending for the next one. */
async function judgeReading(run: RunContext, stream: Stream, answer: StoredAnswer): Promise<Omit<Finding, 'span'>> {
  const { store } = run;
  const listing = answer.digest;
  const { total, end, rows } = listing;
  const finding = judgeCatalogue(listing, stream.source.window.row_cap);
  if (finding.outcome !== 'complete' || end.kind === 'chosen' || !stream.source.pagination) return finding;

  notePageSize(run, stream, listing.pageSizes);
  const endings = await run.endings.recall(stream);
  const { known } = endings;
  const ending = endingOf(listing, known);
  const lacksRows = (await store.countServed(stream.name, null)) > answer.fingerprints.length;
  const gap = total === null ? doubtEnding(ending, known, { reason: end.reason, lacksRows }) : null;
  await run.endings.note(
    stream,
    gap ? { known, doubted: { ending, answer: answer.id } } : believeEnding(endings, ending, run.id),
  );
  if (!gap && total === null && end.kind === 'doubtful' && endsLikeLimit(listing)) {
    const message = `${labelOf(stream)}: the pages end after ${rows} rows as a depth limit would (${end.reason}). A \`total\` would tell`;
    run.tally.warn({ code: 'doubtful_end', subject: labelOf(stream), message });
  }
  return gap ?? finding;
}
