import { pairs } from 'd3-array';
import { DAY, MINUTE } from '../../core/duration.js';
import { unitAround } from '../../core/grid.js';
import { instantOf } from '../../core/time-text.js';
import { sure } from './findings.js';
import type { DateGuess } from './guess-dates.js';
import { timesOf } from './guess-time.js';
import type { Sample, Sampler } from './sampler.js';
import type { TimeField } from './time-fields.js';

/**
 * Tries a request with a start and no end. The source has an open end if its rows come oldest first, and a start in the
 * middle of them gives the rows from there on.
 */
export async function tryOpenEnd(sample: Sampler, guess: DateGuess, time: TimeField, zone: string, first: Sample) {
  const dates = { ...guess, slots: guess.slots.filter(({ fill }) => !fill?.startsWith('{to')) };
  const unit = dates.tick && time.hasTime ? (dates.tick === MINUTE ? 'minute' : 'second') : dates.unit;
  const startsOf = ({ entries }: Sample) =>
    timesOf(time, entries).map((written) => unitAround(unit, instantOf(written, zone), zone).start);
  const ascends = (starts: readonly number[]) => pairs(starts).every(([a, b]) => a <= b);
  const known = startsOf(first);
  const start = known.slice(known.length >> 1).find((each) => each > (known[0] ?? 0));
  if (start === undefined || !ascends(known)) return null;

  for (const bound of [{}, { start: 'exclusive' }] as const) {
    const window = { format: dates.format, unit, ...bound, end: 'open' } as const;
    const answer = await sample({ dates: { slots: dates.slots, window, zone, span: { start, end: start + DAY } } });
    const starts = answer ? startsOf(answer) : [];
    if (answer && starts[0] === start && ascends(starts))
      return sure({ dates, window, time, isOrderKnown: false, zone, others: [answer] });
  }
  return null;
}
