import { DAY, MINUTE } from '../core/duration.js';
import type { LedgerEntry } from '../core/ledger.js';

/** Clocks of two machines, or of two runs, may differ by this much without either being wrong. */
const TOLERANCE = MINUTE;

/**
 * The ledger with times that can be trusted. An answer's time is the least of its own, that of any later answer, and now,
 * and it covers nothing after that. So a run under a clock that was ahead does not pass the future off as fetched.
 */
export function withTrustedTimes<Entry extends LedgerEntry>(ledger: readonly Entry[], now: number): Entry[] {
  const bounds: number[] = [];
  ledger.reduceRight((bound, { askedAt }, index) => (bounds[index] = Math.min(bound, askedAt)), now);
  let lastTrusted: number | undefined;
  return ledger.flatMap((entry, index) => {
    const bound = bounds[index] as number;
    // Where the clock was far out, the true time may be as early as that of the last answer before.
    const isFarOut = entry.askedAt > bound + DAY;
    const askedAt = isFarOut ? Math.min(bound, lastTrusted ?? bound) : bound;
    if (!isFarOut) lastTrusted = askedAt;
    const age = entry.age === undefined ? {} : { age: entry.age - (entry.askedAt - askedAt) };
    const trusted = askedAt === entry.askedAt ? entry : { ...entry, askedAt, ...age };
    if (!entry.span || entry.span.end <= askedAt + TOLERANCE) return trusted;
    return entry.span.start < askedAt ? { ...trusted, span: { start: entry.span.start, end: askedAt } } : [];
  });
}
