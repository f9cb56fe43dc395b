// Where earlier runs stored rows, as a scan needs to know it.

import { DAY } from '../../core/duration.js';
import { toTime } from '../../core/grid.js';
import type { LedgerEntry } from '../../core/ledger.js';
import { keptFromOf } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { contains, subtract } from '../../core/span.js';
import { spansOf } from '../../coverage/coverage.js';
import type { RunContext } from '../context.js';
import type { Stream } from '../stream.js';

/** What earlier runs say of the time that a scan covers. */
export interface PriorCoverage {
  readonly coveredBefore: readonly Span[];
  /** The source keeps nothing before this, so stored rows there are no known rows. */
  readonly keptFrom: number;
  /**
   * False for a scan that only checks stored rows. Its few narrow windows show neither how late records come nor what
   * limits the source has.
   */
  readonly isPlanned: boolean;
}

export const priorCoverageOf = (ledger: readonly LedgerEntry[]): PriorCoverage => ({
  coveredBefore: spansOf(ledger, 'complete'),
  keptFrom: keptFromOf(ledger),
  isPlanned: true,
});

/** How many stored rows a scan is told of. */
const STORED_ROWS = 200;
/** How many stored rows at each end of an empty window show how dense the time there is. */
const NEIGHBOURS = 64;

/** The grid units of the stored rows near an instant. They are the known rows of a scan that sees none itself. */
export async function storedUnitsNear(
  { store }: RunContext,
  { name, grid }: Stream,
  instant: number,
): Promise<number[]> {
  return [...new Set((await store.knownTimes(name, instant, STORED_ROWS)).map((time) => grid.indexOf(time)))];
}

/** The stored units that a scan up to the end of `span` may test its source with, ascending. */
export async function knownStoredUnits(
  run: RunContext,
  stream: Stream,
  span: Span,
  { keptFrom }: PriorCoverage,
): Promise<number[]> {
  const near = await storedUnitsNear(run, stream, span.start);
  // Old rows may all have expired at the source, which is then not blank.
  const newest = span.end < run.now - DAY ? (await storedUnitsNear(run, stream, run.now)).slice(-3) : [];
  return [...new Set([...near, ...newest])]
    .filter((unit) => stream.grid.startOf(unit + 1) > keptFrom)
    .sort((a, b) => a - b);
}

/** The units of the rows that earlier runs stored in an empty window and beside it, one for each row, ascending. */
export async function storedUnitsAround(
  { store, now }: RunContext,
  { name, grid }: Stream,
  window: Span,
  prior: PriorCoverage,
): Promise<number[]> {
  if (prior.coveredBefore.length === 0) return [];
  const span = toTime(grid, window);
  const [early, late] = [
    await store.knownTimes(name, span.start, NEIGHBOURS),
    await store.knownTimes(name, span.end, NEIGHBOURS),
  ];
  const times = [...early.filter((time) => time < span.end), ...late.filter((time) => time >= span.start)]
    .filter((time) => time >= prior.keptFrom && prior.coveredBefore.some((covered) => contains(covered, time)))
    .sort((a, b) => a - b);
  // Time that was covered before and had no row then, such as a weekend, is expected to have none now.
  const wasCovered = subtract([{ start: span.start, end: Math.min(span.end, now) }], prior.coveredBefore).length === 0;
  return wasCovered && !times.some((time) => contains(span, time)) ? [] : times.map((time) => grid.indexOf(time));
}
