// Sums up lines that differ only in their partition.
import { group } from 'd3-array';
import { describeBounds, describeReason } from '../../operations/report/gap-text.js';
import { counted, streamLabel } from '../../operations/report/wording.js';
import type { Gap } from '../../sync/summary.js';

type StreamSpan = Pick<Gap, 'source' | 'partition' | 'start' | 'end'>;

/** Up to this many partitions are listed one by one. */
export const MOST_LISTED = 8;
const MOST_NAMED = 3;

const groupBy = <T>(items: readonly T[], keyOf: (item: T) => string): T[][] => [...group(items, keyOf).values()];

const partitionsIn = (spans: readonly StreamSpan[]) => [...new Set(spans.flatMap(({ partition }) => partition ?? []))];
const areMany = (spans: readonly StreamSpan[]) => partitionsIn(spans).length > MOST_LISTED;

/** The time and the partitions of many spans of one source: `prices (1,000 partitions: A, B, C, …)`. */
function summedCells(spans: readonly StreamSpan[], zone: string): string[] {
  const instants = spans.flatMap(({ start, end }) => (start && end ? [start, end] : [])).sort();
  const bounds = { start: instants[0] ?? null, end: instants.at(-1) ?? null };
  const areEqual = spans.every(({ start, end }) => start === bounds.start && end === bounds.end);
  const partitions = partitionsIn(spans);
  const named = partitions.slice(0, MOST_NAMED).join(partitions[0]?.includes(', ') ? '; ' : ', ');
  return [
    `${areEqual ? '' : 'within '}${describeBounds(bounds, zone)}`,
    `${spans[0]?.source} (${counted(partitions.length, 'partition')}: ${named}, …)`,
  ];
}

/** A reason without what differs from partition to partition: the value, dates and counts. HTTP statuses stay. */
const kindOf = ({ reason, partition }: Gap) =>
  (partition ? reason.replaceAll(partition, '') : reason).replace(/https?:\S+|(?<!HTTP \d*)\d+/g, '');

/** The cells of a table of gaps. Gaps of one kind in many partitions share a row. */
export function gapRows(gaps: readonly Gap[], zone: string): { rows: string[][]; isSummed: boolean } {
  const own = (gap: Gap) => [describeBounds(gap, zone), streamLabel(gap), describeReason(gap)];
  if (!areMany(gaps)) return { rows: gaps.map(own), isSummed: false };
  const summed = (alike: Gap[]) => {
    const [first] = alike as [Gap];
    const isShared = alike.every(({ reason }) => reason === first.reason);
    return [...summedCells(alike, zone), `${describeReason(first)}${isShared ? '' : ', and the like'}`];
  };
  const groups = groupBy(gaps, ({ source, outcome }) => `${source} ${outcome}`).flatMap((alike) => {
    const kinds = groupBy(alike, kindOf);
    return kinds.length > MOST_LISTED ? [alike] : kinds;
  });
  return {
    rows: groups.flatMap((alike) => (areMany(alike) ? [summed(alike)] : alike.map(own))),
    isSummed: groups.some(areMany),
  };
}

/** The cells of a table of planned windows. Those of a source with many partitions share a row. */
export const windowRows = (windows: readonly StreamSpan[], zone: string, describe: (window: StreamSpan) => string) =>
  groupBy(windows, ({ source }) => source).flatMap((alike) =>
    areMany(alike)
      ? [[...summedCells(alike, zone), counted(alike.length, 'window')]]
      : alike.map((window) => [describe(window), streamLabel(window)]),
  );
