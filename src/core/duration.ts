export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const DURATION_UNITS = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };

/** `500ms`, `2s`, `5m`, `1h`, `180d`, `2w` or `0`, in milliseconds. */
export function parseDuration(text: string): number | null {
  if (text.trim() === '0') return 0;
  const match = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)$/.exec(text.trim());
  return match && Math.round(Number(match[1]) * DURATION_UNITS[match[2] as keyof typeof DURATION_UNITS]);
}

/** Formats a duration in the largest unit that fits, with at most one decimal place. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(DURATION_UNITS).findLast(([name, size]) => name !== 'w' && ms >= size) ?? [
    'ms',
    1,
  ];
  return `${Number((ms / size).toFixed(1))}${unit}`;
}
