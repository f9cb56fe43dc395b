import { DAY } from '../../core/duration.js';
import { createGrid, unitAround } from '../../core/grid.js';
import type { Span } from '../../core/span.js';
import { instantOf } from '../../core/time-text.js';
import type { TrialRequest } from './asker.js';
import { orderOf } from './date-spellings.js';
import type { Doubt, Guess, WindowKeys } from './findings.js';
import type { DateGuess } from './guess-dates.js';
import { fieldsInWindow, MOSTLY, shareIn, spanOf, timesOf, ZONES, zoneOf } from './guess-time.js';
import type { Sample, Sampler } from './sampler.js';
import type { TimeField } from './time-fields.js';
import { tryOpenEnd } from './try-open-end.js';

export interface WindowGuess {
  readonly dates: DateGuess;
  readonly window: WindowKeys;
  readonly time: TimeField;
  /** Read with day and month the other way round, the times did not fit the windows asked. */
  readonly isOrderKnown: boolean;
  readonly zone: string;
  /** The answers for other windows than the pasted one. */
  readonly others: readonly Sample[];
  /** The answer for a part of the pasted window, which has records outside that part. */
  readonly narrower?: Sample | undefined;
}

interface DateReading {
  readonly dates: DateGuess;
  readonly fields: readonly TimeField[];
}

const BOUNDS = [
  { start: 'inclusive', end: 'inclusive' },
  { start: 'inclusive', end: 'exclusive' },
  { start: 'exclusive', end: 'inclusive' },
  { start: 'exclusive', end: 'exclusive' },
] as const;

export const datesFor = (
  dates: DateGuess,
  span: Span,
  zone: string,
  bounds = {},
): NonNullable<TrialRequest['dates']> => ({
  slots: dates.slots,
  window: { format: dates.format, unit: dates.unit, ...bounds },
  zone,
  span,
});

/** Guesses the source's time zone. A format that ends in a literal Z implies UTC. */
function zoneFor({ format, from }: DateGuess, field: TimeField, { entries }: Sample): string {
  if (format.endsWith("'Z'")) return 'UTC';
  return zoneOf(/Z$/.test(format) ? [from] : timesOf(field, entries));
}

/** Asks for days after the 12th, which only the right order of day and month can spell. */
async function confirmsOrder(sample: Sampler, { dates, fields }: DateReading): Promise<[DateReading, Sample] | null> {
  const month = new Date(dates.from.wall);
  const day = (number: number) => Date.UTC(month.getUTCFullYear(), month.getUTCMonth(), number);
  const spans = dates.kind === 'single' ? [13, 15, 17].map((number) => [number, number + 1]) : [[13, 29]];
  for (const [first = 0, last = 0] of spans) {
    const span = { start: day(first), end: day(last) };
    const answer = await sample({ dates: datesFor(dates, span, 'UTC') });
    const loose = { start: span.start - DAY, end: span.end + DAY };
    const fitting = answer ? fields.filter((field) => shareIn(field, answer.entries, loose, 'UTC') >= MOSTLY) : [];
    if (answer && fitting.length > 0) return [{ dates, fields: fitting }, answer];
  }
  return null;
}

/** The smallest window that holds a known record: if it can, one in which every candidate field has a value. */
function knownSpan(
  { dates, fields }: DateReading,
  field: TimeField,
  first: Sample,
  zone: string,
  tick: number | null,
): Span {
  const grid = createGrid(dates.unit, zone);
  const instantsOf = (each: TimeField) => timesOf(each, first.entries).map((time) => instantOf(time, zone));
  const instants = instantsOf(field);
  if (tick) {
    // Prefers a time between two ticks, since that shows whether an inclusive end loses the rest of its last tick.
    const at = instants.find((each) => each % tick !== 0) ?? instants[instants.length >> 1] ?? 0;
    return { start: at - (at % tick), end: at - (at % tick) + tick };
  }
  const units = fields.map((each) => new Set(instantsOf(each).map(grid.indexOf)));
  const own = [...new Set(instants.map(grid.indexOf))];
  const shared = own.filter((unit) => units.every((others) => others.has(unit)));
  const choice = shared.length > 0 ? shared : own;
  const unit = choice[choice.length >> 1] ?? 0;
  return { start: grid.startOf(unit), end: grid.startOf(unit + 1) };
}

/** Asks for one known day or instant under each reading of the bounds, until just its records come. */
async function narrow(sample: Sampler, reading: DateReading, first: Sample): Promise<Guess<WindowGuess> | null> {
  const { dates, fields } = reading;
  const likeliest = fields.slice(0, 3);
  const trials = [
    ...likeliest.filter(({ hasTime }) => hasTime && dates.tick).map((field) => ({ field, tick: dates.tick })),
    ...likeliest.map((field) => ({ field, tick: null })),
  ];
  for (const { field, tick } of trials) {
    const home = zoneFor(dates, field, first);
    const asked = knownSpan(reading, field, first, home, tick);
    const grid = createGrid(dates.unit, home);
    for (const bounds of BOUNDS) {
      const answer = await sample({ dates: datesFor(dates, asked, home, bounds) });
      if (!answer) continue;
      // Days may be cut in another zone than the one in which times are written.
      for (const zone of dates.from.offset === null && !tick ? [home, ...ZONES] : [home]) {
        const { startOf } = createGrid(dates.unit, zone);
        const span = tick
          ? asked
          : { start: startOf(grid.indexOf(asked.start)), end: startOf(grid.indexOf(asked.end)) };
        const known = (each: TimeField) => shareIn(each, first.entries, { ...span, end: span.end - 1 }, zone);
        const [time, ...alike] = fields.filter(
          (each) =>
            (each.hasTime || !tick) &&
            shareIn(each, answer.entries, span, zone) === 1 &&
            (zone === home || shareIn(each, first.entries, spanOf(dates, zone), zone) === 1) &&
            answer.entries.length >= Math.round(known(each) * first.entries.length),
        );
        if (!time) continue;
        const { start, end } = bounds;
        const unit = tick ? 'minute' : dates.unit;
        const window = { format: dates.format, unit, ...(start === 'exclusive' && { start }), end } as const;
        const value = {
          dates,
          window,
          time,
          isOrderKnown: isOnlyReading(time, alike),
          zone,
          others: [answer],
          narrower: known(time) < 1 ? answer : undefined,
        };
        return { value, doubts: doubtsAboutTime(time, alike, first) };
      }
    }
  }
  return null;
}

const isOnlyReading = (time: TimeField, alike: readonly TimeField[]) => alike.every(({ path }) => path !== time.path);

/** Names the other fields that fit the window as well as `time` does. */
function doubtsAboutTime(time: TimeField, alike: readonly TimeField[], { entries }: Sample): Doubt[] {
  const spell = (field: TimeField) => String(timesOf(field, entries).map(({ wall }) => wall));
  const rivals = alike.filter((field) => field.path !== time.path && spell(field) !== spell(time));
  const text = `${rivals.map(({ name }) => name).join(', ')} fell in the window too. Choose the one that the dates filter on.`;
  return rivals.length > 0 ? [{ about: 'time', text }] : [];
}

/** Confirms a source with one file per day by fetching a nearby day. It tries several, since weekends may have none. */
async function neighbour(
  sample: Sampler,
  { dates, fields }: DateReading,
  first: Sample,
): Promise<Guess<WindowGuess> | null> {
  for (const back of [1, 2, 3, -1]) {
    const zone = fields[0] ? zoneFor(dates, fields[0], first) : 'UTC';
    const span = unitAround(dates.unit, instantOf(dates.from, zone), zone, -back);
    const answer = await sample({ dates: datesFor(dates, span, zone) });
    const [time, ...alike] = answer
      ? fields.filter((field) => shareIn(field, answer.entries, span, zone) >= MOSTLY)
      : [];
    if (!answer || !time) continue;
    const window = { format: dates.format, unit: dates.unit };
    const isOrderKnown = isOnlyReading(time, alike);
    return {
      value: { dates, window, time, isOrderKnown, zone, others: [answer] },
      doubts: doubtsAboutTime(time, alike, first),
    };
  }
  return null;
}

function unconfirmed({ dates, fields: [time] }: DateReading, first: Sample): Guess<WindowGuess> | null {
  if (!time || dates.kind === 'open' || dates.unit === 'year') return null;
  const zone = zoneFor(dates, time, first);
  const lastDay = { start: instantOf(dates.to, zone) + Number(time.hasTime), end: spanOf(dates, zone).end };
  // Exclusive is the safe guess: at worst, windows overlap.
  const end = !dates.tick && shareIn(time, first.entries, lastDay, zone) > 0 ? 'inclusive' : 'exclusive';
  const window = { format: dates.format, unit: dates.unit, ...(dates.kind === 'range' && ({ end } as const)) };
  const text =
    'A request for other dates did not bring just their records. Check the format, `end`, `time` and `timezone`.';
  return { value: { dates, window, time, isOrderKnown: false, zone, others: [] }, doubts: [{ about: 'window', text }] };
}

/** Settles what the dates mean, and which field they filter on. Null where no field follows them. */
export async function tryWindow(
  sample: Sampler,
  guesses: readonly DateGuess[],
  fields: readonly TimeField[],
  first: Sample,
): Promise<Guess<WindowGuess> | null> {
  const readings: DateReading[] = guesses
    .map((dates) => ({ dates, fields: fieldsInWindow(dates, fields, first.entries) }))
    .filter((reading) => reading.fields.length > 0);
  const [likeliest] = readings;
  if (!likeliest) return null;
  const { dates } = likeliest;
  const twins = readings.filter(
    (other) => other.dates.slots[0]?.part === dates.slots[0]?.part && orderOf(other.dates.format),
  );
  const doubts: Doubt[] = [];
  let confirmed: [DateReading, Sample] | null = null;
  if (twins.length > 1) {
    for (const twin of twins.slice(0, 2)) confirmed ??= await confirmsOrder(sample, twin);
    if (!confirmed)
      doubts.push({ about: 'window', text: 'Day and month may be the other way round. No answer showed which.' });
  }
  const reading = confirmed?.[0] ?? likeliest;
  const tried = await (dates.kind === 'single' ? neighbour : narrow)(sample, reading, first);
  let open: Guess<WindowGuess> | null = null;
  for (const time of !tried && dates.kind === 'open' ? reading.fields.slice(0, 3) : [])
    open ??= await tryOpenEnd(sample, reading.dates, time, zoneFor(reading.dates, time, first), first);
  const guess = tried ?? open ?? unconfirmed(reading, first);
  if (!guess) return null;
  const others = [...guess.value.others, ...(confirmed ? [confirmed[1]] : [])];
  const isOrderKnown = guess.value.isOrderKnown && doubts.length === 0;
  return { value: { ...guess.value, isOrderKnown, others }, doubts: [...doubts, ...guess.doubts] };
}
