// What a summary says about the data that a dataset's partitions come from.
import type { IncompleteParent, SourceConfig } from '../../config/dataset.js';
import { backfill, spellCommand } from '../../core/command-line.js';
import type { Warning } from '../../core/events.js';
import { dayOf } from '../../core/grid.js';
import type { Span } from '../../core/span.js';
import type { DatasetContext } from '../context.js';

const parentsOf = (sources: readonly SourceConfig[]): IncompleteParent[] => [
  ...new Map(
    sources.flatMap(({ incompleteParents = [] }) => incompleteParents).map((each) => [each.name, each]),
  ).values(),
];

export const partitionWarnings = (sources: readonly SourceConfig[]): Warning[] => [
  ...parentsOf(sources).map(({ name, wasRun }) => ({
    code: 'parent_incomplete',
    message: `the partitions come from ${name}, which ${wasRun ? 'is incomplete, so some may be missing' : 'has not been fetched'}`,
  })),
  ...sources.flatMap((source) => source.partitionWarnings ?? []),
];

/** The command that completes the parents and then this dataset. None where the parents are complete. */
export function parentRepairs(
  { dataset, target }: DatasetContext,
  sources: readonly SourceConfig[],
  range: Span,
): string[] {
  const parents = parentsOf(sources);
  if (parents.length === 0) return [];
  const day = (instant: number) => dayOf(instant, dataset.timezone);
  const hasDays = Number.isFinite(range.start) && range.start < range.end;
  const days = hasDays ? ['--from', day(range.start), '--to', day(range.end - 1)] : [];
  // Naming no dataset reaches the parents' own parents too.
  const command = parents.every(({ wasRun }) => wasRun) ? backfill('gaps') : backfill(...days);
  return [spellCommand(command, { config: target?.config, database: target?.database })];
}
