import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { DAY } from '../core/duration.js';
import { createGrid, type Grid, gridOf, NOMINAL_LENGTH, unitLength } from '../core/grid.js';
import type { Span } from '../core/span.js';
import type { LedgerEvidence, SourceReach } from './evidence.js';
import type { StreamIndex } from './streams.js';
import type { Absence, Hold } from './survivors.js';

/** How the rows of one source are settled. */
export interface SourceRules extends SourceReach {
  readonly rank: number;
  /**
   * `windows`: a row is missed by the complete windows over its time, which can be asked for again.
   * `arrivals`: a row is missed by the answer that brings another of its key, and nothing is asked.
   */
  readonly missedBy: 'windows' | 'arrivals';
  /** What becomes of a missed row whose place no other takes. */
  readonly leftover: 'withdraw' | 'ignore';
  /** The days of the source, or its smallest windows where those are wider. Null for a source that is not asked by time. */
  readonly days: Grid | null;
}

/** What the config says about settling. */
export interface ConfigRules {
  readonly timeMoves: boolean;
  source(id: number): SourceRules;
  /** The config still has this partition. */
  isListed(stream: number): boolean;
  /** Why an absent row is not withdrawn, or null if it may be. */
  holdOf(absence: Absence): Hold | null;
  /** An expired row that no run need look at again. */
  isLongExpired(absence: Absence): boolean;
}

/** The config's rules with the ledger's evidence, which changes from one transaction to the next. */
export interface SettlingRules extends ConfigRules {
  readonly evidence: LedgerEvidence;
}

const NOWHERE = { start: 0, end: 0 };

export const missedByOf = (dataset: DatasetConfig, source: SourceConfig): SourceRules['missedBy'] =>
  dataset.time_moves || !source.isReadToEnd ? 'arrivals' : 'windows';

/** `source` is undefined where the config no longer lists it. */
function sourceRules(dataset: DatasetConfig, source: SourceConfig | undefined, rank: number, now: number): SourceRules {
  if (!source) return { rank, missedBy: 'arrivals', leftover: 'ignore', grid: null, days: null, reach: NOWHERE };
  const missedBy = missedByOf(dataset, source);
  const { lifetime, covers, window } = source;
  const withdraws =
    missedBy === 'windows' && dataset.withdrawn === 'mark' && source.pagination?.stop_condition !== 'max_pages';
  return {
    rank,
    missedBy,
    leftover: withdraws ? 'withdraw' : 'ignore',
    grid: source.hasWindows ? gridOf(source) : null,
    days: source.hasWindows
      ? createGrid(NOMINAL_LENGTH[window.unit] < DAY ? 'day' : window.unit, source.timezone)
      : null,
    reach: {
      // The unit in which `covers` ends is served only in part.
      start: Math.max(lifetime.start, covers ? now - covers + unitLength(window) : -Infinity),
      end: Math.min(lifetime.end, now),
    },
  };
}

/**
 * Nothing later than `now` can be asked for. These rules hold every withdrawal, since only an `OpenKeyScan` finds the
 * survivors.
 */
export function configRules(dataset: DatasetConfig, index: StreamIndex, now: number): ConfigRules {
  const sources = new Map<number, SourceRules>();
  const listed = new Set<number>();
  for (const { id, name, rank } of index.sources) {
    const source = dataset.sources.find((each) => each.name === name);
    const lifetimes = new Map<number, Span>();
    sources.set(id, { ...sourceRules(dataset, source, rank, now), lifetimes });
    const partitions = new Map(source?.partitions.map((partition) => [partition.label, partition]));
    for (const stream of index.streams) {
      const partition = stream.source === id && partitions.get(stream.partition);
      if (!partition) continue;
      listed.add(stream.id);
      if (partition.lifetime) lifetimes.set(stream.id, partition.lifetime);
    }
  }
  return {
    timeMoves: dataset.time_moves,
    source: (id) => sources.get(id) ?? sourceRules(dataset, undefined, Infinity, now),
    isListed: (stream) => listed.has(stream),
    holdOf: () => 'unchecked',
    isLongExpired: () => false,
  };
}
