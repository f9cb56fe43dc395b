import { DAY } from '../../core/duration.js';
import { tile, toTime, toUnits } from '../../core/grid.js';
import type { LedgerEntry } from '../../core/ledger.js';
import { keptFromOf } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { intersect, subtract, union } from '../../core/span.js';
import { coverageOf, finalSpans, lifeOf, spansOf } from '../../coverage/coverage.js';
import { furtherBack, windowToAudit } from '../../coverage/lookback.js';
import type { RunContext } from '../context.js';
import { runScan } from '../pipeline.js';
import { readLedger } from '../read-ledger.js';
import type { Stream } from '../stream.js';
import { labelOf, lookbackOf, streamsOf, unitsInDay, widestWindow } from '../stream.js';
import { ArchiveScan } from './archive-scan.js';
import type { PriorCoverage } from './stored-units.js';
import type { Strategy, StreamPlan } from './strategy.js';
import { wantedTime } from './strategy.js';

/** Days that are to be asked for again are asked for together if they lie this near to each other. */
const NEAR_DAYS = 14;

/** An archive is asked for windows of time, whose answers are held against each other. */
export const archive: Strategy = {
  wanted: wantedTime,
  firstWindows: ({ source, grid }, span, { maxSpan }) => tile(grid, span, widestWindow(source, maxSpan)),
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

const priorCoverageOf = (ledger: readonly LedgerEntry[]): PriorCoverage => ({
  coveredBefore: spansOf(ledger, 'complete'),
  keptFrom: keptFromOf(ledger),
  isPlanned: true,
});

async function fetchPartitions(run: RunContext, plans: readonly StreamPlan[]): Promise<void> {
  const withoutRows: ArchiveScan[] = [];
  for (const { stream, ledger, wanted, followsLateness } of plans) {
    const latest = wanted.at(-1);
    if (latest) {
      const audit = followsLateness && windowToAudit(ledger, { start: followsLateness.start, end: latest.start });
      const scan = await ArchiveScan.start(run, stream, audit ? [audit, ...wanted] : wanted, priorCoverageOf(ledger));
      await runScan(run, scan);
      if (scan.lacksRows) withoutRows.push(scan);
      else {
        await scan.finish();
        if (followsLateness) await followLateness(run, scan, ledger, followsLateness);
      }
    }
    run.progress(1);
  }
  for (const scan of withoutRows) await finishWithOtherPartition(run, scan);
}

async function refetch(run: RunContext, stream: Stream, spans: readonly Span[], margin: number): Promise<void> {
  const { source, grid } = stream;
  const widened = spans
    .map((span) => toUnits(grid, span))
    .map(({ start, end }) => ({ start: start - margin, end: end + margin }));
  const near = source.filePerUnit ? 0 : Math.min(NEAR_DAYS, source.window.max / DAY / 4) * unitsInDay(source);
  const wanted = intersect(
    union(widened, near).map((units) => toTime(grid, units)),
    [lifeOf(source, run.now)],
  );
  if (wanted.length === 0) return;
  await scanSpans(run, stream, wanted, {
    ...priorCoverageOf(await readLedger(run.store, stream, run.now)),
    isPlanned: false,
  });
}

/** Covers some spans of one stream, from start to finish. */
async function scanSpans(
  run: RunContext,
  stream: Stream,
  spans: readonly Span[],
  prior: PriorCoverage,
): Promise<ArchiveScan> {
  const scan = await ArchiveScan.start(run, stream, spans, prior);
  await runScan(run, scan);
  await finishWithOtherPartition(run, scan);
  return scan;
}

/** A partition may simply have no records. The rows of another partition then show that the source is not blank. */
async function finishWithOtherPartition(run: RunContext, scan: ArchiveScan): Promise<void> {
  const { stream } = scan;
  for (const other of scan.lacksRows ? streamsOf(stream.source) : []) {
    if (other.partition === stream.partition || run.stopped.has(labelOf(other))) continue;
    if (!(await scan.borrowRows(other))) continue;
    await runScan(run, scan);
    break;
  }
  await scan.finish();
}

/** A short lookback cannot see what it misses, so the run reaches further back for as long as it finds late records. */
async function followLateness(
  run: RunContext,
  first: ArchiveScan,
  ledger: readonly LedgerEntry[],
  range: Span,
): Promise<void> {
  const { stream, prior } = first;
  const found = [...first.late];
  let asked = first.targets;
  while (found.length > 0 && !run.stopped.has(labelOf(stream))) {
    const further = furtherBack(asked.at(-1) as Span, found, run.now) ?? [];
    const provisional = subtract(prior.coveredBefore, finalSpans(ledger, await lookbackOf(run.store, stream.source)));
    const reach = [further, provisional].flat();
    const spans = subtract(intersect(intersect(reach, [range]), prior.coveredBefore), asked);
    if (spans.length === 0) return;
    const message = `${labelOf(stream)}: ${found.length} records came late, so it looks further back`;
    run.emit({ type: 'log', level: 'info', message });
    for (const time of (await scanSpans(run, stream, spans, prior)).late) found.push(time);
    asked = union([...asked, ...reach]);
  }
}
