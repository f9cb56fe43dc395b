import { setTimeout as delay } from 'node:timers/promises';
import { UsageError } from './errors.js';

export interface Clock {
  /** Epoch milliseconds. Never runs backwards. */
  now(): number;
  /** Rejects with the signal's reason when it aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

/** Real time, or real time shifted so that it starts at `startAt`, the value of `BACKFILL_NOW`. */
export function systemClock(startAt?: string): Clock {
  const origin = startAt ? Date.parse(startAt) : Date.now();
  if (startAt && (Number.isNaN(origin) || !/^\d{4}-\d\d-\d\d(T.+(Z|[+-]\d\d:?\d\d))?$/.test(startAt))) {
    throw new UsageError(`BACKFILL_NOW is "${startAt}". Set it to an ISO instant such as 2026-01-15T09:30:00Z.`);
  }
  const started = performance.now();
  let latest = origin;
  return {
    now() {
      // Real time comes from `Date.now`, because `performance.now` stops while a laptop sleeps.
      latest = Math.max(latest, startAt ? origin + Math.floor(performance.now() - started) : Date.now());
      return latest;
    },
    sleep: (ms, signal) => delay(ms, undefined, { signal }).catch(() => signal?.throwIfAborted()),
  };
}
