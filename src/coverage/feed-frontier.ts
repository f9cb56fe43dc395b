import { DAY, MINUTE, SECOND } from '../core/duration.js';

/** How many records at the foot of a page must agree, so that a promoted old one cannot pass for the end. */
const FOOT = 3;

/**
 * The instant from which a feed has been read in full, once a page with these times is in. Null for a page with none.
 * Records that share the last time may go on on the next page, so that time itself is not yet whole.
 */
export function frontierOf(times: readonly number[], isDate: boolean, newestKnown: number | null): number | null {
  const foot = times.slice(-FOOT);
  const last = foot.at(-1);
  if (last === undefined) return null;
  const resolution = isDate ? DAY : ([MINUTE, SECOND].find((step) => times.every((time) => time % step === 0)) ?? 1);
  // The newest stored record is where the old ones are expected to begin.
  const meetsKnown = newestKnown !== null && foot.includes(newestKnown);
  return (meetsKnown ? newestKnown : Math.max(...foot)) + resolution;
}
