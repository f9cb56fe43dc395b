import { DAY } from '../../core/duration.js';
import { tile } from '../../core/grid.js';
import type { Span } from '../../core/span.js';
import { coverageOf } from '../../coverage/coverage.js';
import type { RunContext } from '../context.js';
import { followOldWindows } from '../follow-changes.js';
import { readLedger } from '../read-ledger.js';
import type { Stream } from '../stream.js';
import { unitsInDay, widestWindow, withMargin } from '../stream.js';
import { auditsOf } from './audits.js';
import { PartitionScans } from './partition-scans.js';
import { SharedUpdate } from './shared-update.js';
import { sharersOf } from './sharers.js';
import { amongPartitions, growingTo, longestWaitingFirst, mostAtOnce, sideBySide } from './side-by-side.js';
import { SourceLimits } from './source-limits.js';
import { priorCoverageOf } from './stored-units.js';
import type { Strategy, StreamPlan } from './strategy.js';
import { wantedTime } from './strategy.js';

/** Days that are to be asked for again are asked for together if they lie this near to each other. */
const NEAR_DAYS = 14;

/** An archive is asked for windows of time, whose answers are held against each other. */
export const archive: Strategy = {
  wanted: wantedTime,
  firstWindows: ({ source, grid }, span, { maxSpan }) => tile(grid, span, widestWindow(source, maxSpan)),
  clearedTogether: (plans, learned, now) => sharersOf(plans, learned, now).map(({ plan }) => plan),
  fetch: fetchPartitions,
  refetch,
  coverage: coverageOf,
  keysForCut: ({ pagination, window, filePerUnit }) => [
    ...(pagination ? (['pagination.max_pages'] as const) : []),
    ...(window.unit === 'second' || filePerUnit ? [] : (['window.unit'] as const)),
    'window.split_by',
    ...(window.row_cap === undefined ? [] : (['window.row_cap'] as const)),
  ],
};

async function fetchPartitions(whole: RunContext, all: readonly StreamPlan[]): Promise<void> {
  const run = amongPartitions(whole, all.length);
  const plans = longestWaitingFirst(all.filter(({ wanted }) => wanted.length > 0));
  for (let idle = plans.length; idle < all.length; idle++) run.progress(1);
  const source = plans[0]?.stream.source;
  if (!source) return;
  const limits = await SourceLimits.recall(run, source);
  const audits = auditsOf(plans);
  const scans = new PartitionScans(run, source, limits, audits);
  const sharers = sharersOf(plans, limits.stored, run.now);
  const shared = new Set(sharers.map(({ plan }) => plan));
  const alone = plans.filter((plan) => !shared.has(plan));
  // Those that need a scan of their own go before the others if they have waited longer than all of them.
  const before = shared.size === 0 ? plans.length : plans.findIndex((plan) => shared.has(plan));
  const scanAll = (some: readonly StreamPlan[]) =>
    sideBySide(
      some,
      growingTo(() => mostAtOnce(run, source)),
      (plan) => scans.scan(plan, []),
    );

  await scanAll(alone.slice(0, before));
  await new SharedUpdate(run, source, limits.stored, scans).update(
    sharers.filter(({ plan }) => !audits.has(plan)),
    [...audits.keys()].filter((plan) => shared.has(plan)),
  );
  await scanAll(alone.slice(before));
  await scans.finishThoseWithoutRows();
  await limits.remember();
  await followOldWindows(run, audits, refetch);
}

async function refetch(run: RunContext, stream: Stream, spans: readonly Span[], margin: number): Promise<void> {
  const { source } = stream;
  const near = source.filePerUnit ? 0 : Math.min(NEAR_DAYS, source.window.max / DAY / 4) * unitsInDay(source);
  const wanted = withMargin(stream, spans, margin, near, run.now);
  if (wanted.length === 0) return;
  const prior = { ...priorCoverageOf(await readLedger(run.store, stream, run.now)), isPlanned: false };
  await new PartitionScans(run, source, await SourceLimits.recall(run, source)).cover(stream, wanted, prior);
}
