export const formatCount = (count: number): string => String(count).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ',');

/** `1 request`, `5,120 requests`. */
export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatElapsed(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 120) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const streamLabel = ({ source, partition }: { source: string; partition: string | null }): string =>
  partition === null ? source : `${source} (${partition})`;

/** `40 complete, 1 failed`. */
export const tally = (counts: Readonly<Record<string, number>>, names: readonly string[]): string =>
  names.map((name) => `${formatCount(counts[name] ?? 0)} ${name}`).join(', ');

/** The same without the zeros. */
export const briefTally = (counts: Readonly<Record<string, number>>): string =>
  tally(
    counts,
    Object.keys(counts).filter((name) => counts[name]),
  ) || 'none';

export const describeDays = ({ from_days, to_days }: { from_days: number; to_days: number }): string =>
  [...new Set([from_days, to_days])].join('–');
