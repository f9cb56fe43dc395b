// What to do when a dataset has stamps that lie in the future: either they or the present clock are wrong.
import { pairs } from 'd3-array';
import { DAY } from '../core/duration.js';
import { UsageError } from '../core/errors.js';
import type { Warning } from '../core/events.js';

/** Clocks that differ by no more than this count as agreeing. */
export const CLOCK_TOLERANCE = DAY;

/** A source whose newest row is at most this old counts as still publishing. */
const RECENT = 31 * DAY;

export interface ClockFacts {
  readonly now: number;
  /** The dataset's latest stamp. */
  readonly stamp: number;
  /** Oldest first. */
  readonly runs: readonly { readonly startedAt: number; readonly askedEnd: number }[];
  /** The latest time of a stored row, of those up to `stamp`. */
  readonly newestRow: number | null;
  /** The user vouches for the present clock. */
  readonly isTrusted: boolean;
}

/**
 * Gives the last time that is known to be true if the stamps are wrong, and null if nothing shows that they are.
 * Throws a `UsageError` if the evidence is that the present clock is behind.
 */
export function lastTrueTime({ now, stamp, runs, newestRow, isTrusted }: ClockFacts): number | null {
  const limit = now + CLOCK_TOLERANCE;
  if (stamp <= limit) return null;
  const past = runs.map(({ startedAt }) => startedAt).filter((time) => time <= limit);
  const future = runs.filter(({ startedAt }) => startedAt > limit);
  const firstFuture = future[0]?.startedAt ?? stamp;
  const lastPast = past.at(-1);
  const lastTrue = Math.min(now, lastPast ?? newestRow ?? 0);
  if (isTrusted || runs.length === 0) return lastTrue;

  const refuse = (evidence: string): never => {
    throw new UsageError(
      `The clock says ${dayOf(now)}, but the dataset was last written on ${dayOf(stamp)}, and ${evidence}. Nothing was changed. Set the clock, or BACKFILL_NOW. If the clock is right, run once with BACKFILL_TRUST_CLOCK=1, which moves the later stamps back.`,
    );
  };
  // A few rows may be dated ahead. Rows that run on towards the stamps show that their time did come.
  if (newestRow !== null && newestRow > limit && (lastPast === undefined || stamp - newestRow < newestRow - now))
    refuse(`it has records up to ${dayOf(newestRow)}`);
  // Runs under a clock that was ahead took place between the last true run and now, so they must fit in there.
  if (lastPast !== undefined && stamp - firstFuture > limit - lastPast) refuse('its runs go on through today');

  const rowsEndNow =
    newestRow !== null &&
    Math.abs(now - newestRow) < Math.min(RECENT, (firstFuture - now) / 2) &&
    future.some(({ askedEnd }) => askedEnd >= firstFuture - CLOCK_TOLERANCE);
  const longestPause = pairs([...past, now], (a, b) => b - a).reduce((a, b) => Math.max(a, b), 0);
  const hasJumped = lastPast !== undefined && firstFuture - now > Math.max(RECENT, longestPause);
  return rowsEndNow || hasJumped ? lastTrue : null;
}

const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);

/**
 * The stamp after which `count` future stamps are put, a millisecond apart and in their order. `latestKept` is the
 * latest stamp that stays.
 */
export const movedStampsStart = (now: number, count: number, latestKept: number | null): number =>
  Math.max(now - count, latestKept ?? -Infinity);

export const clockWarning = (stamp: number, lastTrue: number): Warning => ({
  code: 'clock_corrected',
  message: `An earlier run had a clock that said ${dayOf(stamp)}. Its stamps were moved back to now, and what it covered after ${dayOf(lastTrue)} is asked for again.`,
});
