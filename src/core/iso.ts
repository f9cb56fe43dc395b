import type { Span } from './span.js';

export const isoOf = (instant: number): string => new Date(instant).toISOString();

/** Null for no instant, and for the open end of a span. */
export const isoOrNull = (instant: number | null | undefined): string | null =>
  Number.isFinite(instant) ? isoOf(instant as number) : null;

export const isoSpanOf = ({ start, end }: Span): { start: string; end: string } => ({
  start: isoOf(start),
  end: isoOf(end),
});
