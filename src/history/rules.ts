import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { createGrid, NOMINAL_LENGTH } from '../core/grid.js';
import type { Evidence, SourceReach } from './evidence.js';

/** How the rows of one source are settled. */
export interface SourceRules extends SourceReach {
  readonly rank: number;
  /**
   * `windows`: a row is missed by the complete windows over its time, which can be asked for again.
   * `arrivals`: a row is missed by the answer that brings another of its key, and nothing is asked.
   */
  readonly missedBy: 'windows' | 'arrivals';
  /** What becomes of a missed row whose place no other takes. `hold` keeps it with its misses. */
  readonly leftover: 'withdraw' | 'ignore' | 'hold';
}

export interface Rules {
  readonly timeMoves: boolean;
  readonly evidence: Evidence;
  source(id: number): SourceRules;
  /** The config still has this partition. */
  isListed(stream: number): boolean;
}

const NOWHERE = { start: 0, end: 0 };

export const missedByOf = (dataset: DatasetConfig, source: SourceConfig): SourceRules['missedBy'] =>
  dataset.time_moves || !source.isReadToEnd ? 'arrivals' : 'windows';

/** `source` is undefined where the config no longer lists it. */
export function sourceRules(
  dataset: DatasetConfig,
  source: SourceConfig | undefined,
  rank: number,
  now: number,
): SourceRules {
  if (!source) return { rank, missedBy: 'arrivals', leftover: 'ignore', grid: null, reach: NOWHERE };
  const missedBy = missedByOf(dataset, source);
  const { lifetime, covers, window } = source;
  const withdraws =
    missedBy === 'windows' && dataset.withdrawn === 'mark' && source.pagination?.stop_condition !== 'max_pages';
  return {
    rank,
    missedBy,
    leftover: withdraws ? 'withdraw' : 'ignore',
    grid: source.hasWindows ? createGrid(window.unit, source.timezone) : null,
    reach: {
      // The unit in which `covers` ends is served only in part.
      start: Math.max(lifetime.start, covers ? now - covers + NOMINAL_LENGTH[window.unit] : -Infinity),
      end: Math.min(lifetime.end, now),
    },
  };
}

const MOST_WITHDRAWALS_UNQUESTIONED = 10;

/** Counting the rows that were asked for again is put off until it can matter. */
export const mayBeMassWithdrawal = (missing: number): boolean => missing > MOST_WITHDRAWALS_UNQUESTIONED;

export const isMassWithdrawal = (missing: number, askedAgain: number): boolean =>
  mayBeMassWithdrawal(missing) && missing * 5 > askedAgain;
