import type { DatasetConfig } from '../../config/dataset.js';
import { UsageError } from '../../core/errors.js';
import { parsePeriod, parseRange, type RangeOptions } from '../../core/period.js';
import type { Selection, Versions } from '../../store/queries/versions.js';
import type { PartitionOptions } from '../../sync/options.js';
import { chosenValues } from '../../sync/select-streams.js';

export interface SelectOptions extends RangeOptions, PartitionOptions {
  /** Every version, with `_valid_from` and `_valid_to`. */
  readonly history?: boolean | undefined;
  /** The records that were current at this instant, or at the end of this day, month or year. */
  readonly asOf?: string | undefined;
  /** What changed after this instant, or from the start of this day, month or year. */
  readonly changesSince?: string | undefined;
}

function versionsOf({ history, asOf, changesSince }: SelectOptions, zone: string, now: number): Versions {
  const given = [
    history && '--history',
    asOf !== undefined && '--as-of',
    changesSince !== undefined && '--changes-since',
  ];
  const flags = given.filter(Boolean);
  if (flags.length > 1) throw new UsageError(`${flags.join(' and ')} cannot be combined. Give one of them.`);
  if (asOf !== undefined) {
    const { start, end } = parsePeriod(asOf, '--as-of', zone, now);
    return { kind: 'as_of', instant: Math.max(start, end - 1) };
  }
  if (changesSince !== undefined) {
    const { start, end } = parsePeriod(changesSince, '--changes-since', zone, now);
    return { kind: 'changes', after: start === end ? start : start - 1 };
  }
  return { kind: history ? 'history' : 'current' };
}

export const hasTime = (dataset: DatasetConfig): boolean => dataset.sources.some((source) => source.time);

export function selectionOf(dataset: DatasetConfig, options: SelectOptions, now: number): Selection {
  if ((options.from ?? options.to) !== undefined && !hasTime(dataset)) {
    throw new UsageError(`${dataset.name} has no \`time\` field for --from and --to to look at. Leave them out.`);
  }
  return {
    span: parseRange(options, dataset.timezone, now),
    versions: versionsOf(options, dataset.timezone, now),
    partitions: chosenValues(options),
  };
}
