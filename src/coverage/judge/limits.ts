import { contains, type Span, widthOf } from '../../core/span.js';
import { hasRows, isFarSmaller, isRound, LEAST_CAP, type Maxima, missingCount, type ObservedAnswer } from './answer.js';
import { FEW_MISSING } from './compare-answers.js';
import { pointsToBadUnit } from './empty-answers.js';
import type { Observations } from './observations.js';

export interface Cap {
  /** The answers that the cap cut. */
  readonly cuts: readonly ObservedAnswer[];
  /** Set where every cut was at the same count of rows, or of bytes. */
  readonly alike: 'rows' | 'bytes' | null;
  /** The cuts are alike over three different windows, or the config declares the cap. */
  readonly steady: boolean;
  readonly keeps: 'oldest' | 'newest' | 'any';
}

/** A limit on the width of a window. Windows of `good` units are answered in full, and those of `bad` units are not. */
export interface SpanLimit {
  /**
   * What a window that is too wide gets: only its start (`forward`), only its end (`backward`), no rows (`empty`),
   * fewer rows than its total (`short`), or an error (`fails`).
   */
  readonly kind: 'forward' | 'backward' | 'empty' | 'short' | 'fails';
  readonly good: number;
  readonly bad: number;
}

/**
 * The simplest limits that explain the short answers. They are inferred afresh after every answer, so a wrong guess
 * does not last.
 */
export interface InferredLimits {
  readonly cap: Cap | null;
  readonly spans: readonly SpanLimit[];
  /** The answers that a span limit made short. */
  readonly tooWide: readonly ObservedAnswer[];
  /** Short answers that need a recheck before they count as signs of a limit. */
  readonly doubtful: readonly ObservedAnswer[];
  /** Short answers that no limit accounts for: the source has changed. */
  readonly unexplained: readonly ObservedAnswer[];
  /** A sorted answer was cut elsewhere than at one end. */
  readonly holes: boolean;
}

export const NO_LIMITS: InferredLimits = {
  cap: null,
  spans: [],
  tooWide: [],
  doubtful: [],
  unexplained: [],
  holes: false,
};

/** The part of a window that no span limit can have touched, given how far other answers reached. */
export function withinReach(window: Span, reach: Pick<Maxima, 'forward' | 'backward'>, day: number): Span {
  return {
    start: Math.max(window.start, window.end - Math.max(day, reach.backward)),
    end: Math.min(window.end, window.start + Math.max(day, reach.forward)),
  };
}

interface Shortfall {
  readonly answer: ObservedAnswer;
  readonly large: boolean;
  /** The units in which it lacks rows: within reach, and past it on either side. */
  readonly within: number[];
  readonly early: number[];
  readonly late: number[];
}

function shortfallOf(answer: ObservedAnswer, observations: Readonly<Observations>): Shortfall {
  const reached = withinReach(answer.span, observations.maxima, observations.known.day);
  const inHole = (unit: number) =>
    answer.first < unit && unit < answer.last && answer.emptyStretches.some((stretch) => contains(stretch, unit));
  const units = [...answer.missing.keys()].filter((unit) => !inHole(unit));
  return {
    answer,
    large: answer.rows >= LEAST_CAP && !isFarSmaller(answer, observations.maxima),
    within: units.filter((unit) => contains(reached, unit)),
    early: units.filter((unit) => unit < reached.start),
    late: units.filter((unit) => unit >= reached.end),
  };
}

export function inferLimits(observations: Readonly<Observations>): InferredLimits {
  const all = observations.shorts
    .filter((answer) => answer.recheck !== 'explained' && !pointsToBadUnit(answer, observations))
    .map((answer) => shortfallOf(answer, observations));
  const ties = ({ answer }: Shortfall) =>
    all.some((other) => other.answer.rows === answer.rows && other.answer.first !== answer.first);
  const lacksNothing = ({ within, early, late }: Shortfall) => within.length + early.length + late.length === 0;
  // Beyond the known reach, a cap and a span limit look the same, but only a cap stops at the same count every time.
  // Taking a sorted answer for cut loses nothing, and a second one will tell.
  const stopAlike = all.every(({ large, answer }) => !large || answer.rows === observations.maxima.rows);
  const showsCap = (short: Shortfall) =>
    short.large &&
    (lacksNothing(short)
      ? short.answer.saidShort !== null
      : short.within.length > 0 ||
        (stopAlike && (observations.sorted || isRound(short.answer.rows) || short.answer.corroborated || ties(short))));

  const believed = (short: Shortfall) =>
    !isDoubtful(short, observations, short.large && all.some((other) => other !== short && showsCap(other)));
  const doubtful = all.filter((short) => !believed(short));
  const shorts = all.filter((short) => !doubtful.includes(short) && (short.answer.saidShort || !lacksNothing(short)));
  const cuts = shorts.some(showsCap) ? shorts.filter(({ large }) => large) : [];
  const { cap, holes } = capOf(cuts, observations);

  const spans = new Map<SpanLimit['kind'], SpanLimit>();
  const tooWide: ObservedAnswer[] = [];
  const unexplained: ObservedAnswer[] = [];
  const { maxima, known } = observations;
  for (const short of shorts) {
    const { answer, within, early, late } = short;
    const width = widthOf(answer.span);
    const isCut = cuts.includes(short);
    const bound = (kind: SpanLimit['kind'], good: number, bad: number) => {
      spans.set(kind, { kind, good, bad: Math.min(bad, spans.get(kind)?.bad ?? Infinity) });
      tooWide.push(answer);
    };
    if (!hasRows(answer) && width > Math.max(maxima.withRows, known.day)) bound('empty', maxima.withRows, width);
    else if (!isCut && within.length > 0) {
      // An answer that says it is short needs no limit to explain it, unless others stop at the same count.
      if (!answer.saidShort || (ties(short) && answer.rows >= LEAST_CAP)) unexplained.push(answer);
    } else if (lacksNothing(short)) {
      const reach = Math.max(known.day, Math.min(maxima.forward, maxima.backward));
      if (!isCut && width > reach && !answer.cut) bound('short', reach, width);
    } else {
      const onlyLate = late.filter((unit) => !early.includes(unit) || maxima.forward <= maxima.backward);
      const onlyEarly = early.filter((unit) => !onlyLate.includes(unit));
      if (onlyLate.length > 0 && (!isCut || cap?.keeps === 'newest')) {
        bound('forward', Math.max(maxima.forward, known.day), least(onlyLate) - answer.span.start + 1);
      }
      if (onlyEarly.length > 0 && (!isCut || cap?.keeps === 'oldest')) {
        bound(
          'backward',
          Math.max(maxima.backward, known.day),
          answer.span.end + least(onlyEarly.map((unit) => -unit)),
        );
      }
    }
  }
  return {
    cap,
    spans: [...spans.values()],
    tooWide,
    doubtful: doubtful.map(({ answer }) => answer),
    unexplained,
    holes,
  };
}

const least = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b));

/**
 * Whether a short answer may have another cause than a limit: the source gained or lost a row, went blank, or reads a
 * bound otherwise than the config says.
 */
function isDoubtful(
  { answer, large, within, early, late }: Shortfall,
  { edges, maxima }: Readonly<Observations>,
  capIsKnown: boolean,
): boolean {
  if (answer.recheck === 'confirmed' || answer.saidShort) return false;
  if (maxima.withRows === 0 || (answer.lacksStoredRow && answer.recheck === 'none')) return true;
  if (within.length === 0) return false;
  if (!hasRows(answer)) return widthOf(answer.span) <= maxima.withRows || widthOf(answer.span) === 1;
  const unseenEdge = (unit: number) =>
    (unit === answer.span.end - 1 && !edges.last) || (unit === answer.span.start && !edges.first);
  if (within.every(unseenEdge) && early.length + late.length === 0 && answer.recheck === 'none' && !answer.corroborated)
    return true;
  return missingCount(answer) < FEW_MISSING && !(large && (answer.corroborated || capIsKnown));
}

function capOf(
  shortfalls: readonly Shortfall[],
  observations: Readonly<Observations>,
): { cap: Cap | null; holes: boolean } {
  if (shortfalls.length === 0) return { cap: null, holes: false };
  const { maxima, largestRow, known } = observations;
  const cuts = shortfalls.map(({ answer }) => answer);
  const alike = cuts.every(({ rows }) => rows === maxima.rows)
    ? 'rows'
    : cuts.every(({ bytes }) => bytes + largestRow > maxima.bytes)
      ? 'bytes'
      : null;
  const windows = new Set(cuts.map(({ span }) => `${span.start} ${span.end}`)).size;
  const steady = alike !== null && (windows >= 3 || maxima.rows === known.declaredCap);

  const sides = new Set<Cap['keeps']>();
  for (const { answer, within } of shortfalls) {
    if (answer.first >= answer.last) continue;
    for (const unit of within) sides.add(unit >= answer.last ? 'oldest' : unit <= answer.first ? 'newest' : 'any');
  }
  const holes = observations.sorted && (sides.size > 1 || sides.has('any'));
  const order = observations.answers.findLast((answer) => answer.order !== 'flat')?.order;
  const [side = order === 'descending' ? 'newest' : 'oldest'] = sides;
  return {
    cap: { cuts, alike, steady, keeps: !observations.sorted || holes || observations.holes ? 'any' : side },
    holes,
  };
}
