import { DateTime } from 'luxon';

export interface WrittenTime {
  /** What the text shows, in epoch milliseconds as if it were UTC. */
  readonly wall: number;
  /** The UTC offset that it carries, in milliseconds. */
  readonly offset: number | null;
  readonly hasTime: boolean;
}

/** Reads the spellings that mean one thing everywhere. `03/04/2026` is not among them. */
export function readWrittenTime(text: string): WrittenTime | null {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return null;
  const time = DateTime.fromISO(text, { zone: 'UTC', setZone: true });
  if (!time.isValid) return null;
  const offset = time.offset * 60_000;
  const hasTime = text.length > 10;
  return {
    wall: time.toMillis() + offset,
    offset: hasTime && /(Z|[+-]\d\d:?\d\d)$/.test(text) ? offset : null,
    hasTime,
  };
}
