import { contains, type Span, widthOf } from '../model/span.js';
import { type Answer, type Bests, hasRows, isFarSmaller, isRound, LEAST_CAP, missingCount } from './answer.js';
import { type Dossier, FEW_MISSING } from './dossier.js';

export interface Cap {
  /** The answers that it cut. */
  readonly cuts: readonly Answer[];
  /** Every cut was at one count of rows, or of bytes. */
  readonly alike: 'rows' | 'bytes' | null;
  /** Alike, over three different windows; or declared. */
  readonly steady: boolean;
  readonly keeps: 'oldest' | 'newest' | 'any';
}

/** The limit lies at or over `good` units, and under `bad`. */
export interface SpanLimit {
  /** Only the window's start is answered, or its end; or a wide window gives nothing, gives too little, or fails. */
  readonly kind: 'forward' | 'backward' | 'empty' | 'short' | 'fails';
  readonly good: number;
  readonly bad: number;
}

/** The simplest account of the short answers. It is made afresh after every answer, so a wrong one does not last. */
export interface Limits {
  readonly cap: Cap | null;
  readonly spans: readonly SpanLimit[];
  /** The answers that a span limit made short. */
  readonly tooWide: readonly Answer[];
  /** Short answers that must be asked about before they are believed. */
  readonly doubts: readonly Answer[];
  /** Short answers that no limit accounts for: the source has changed. */
  readonly unexplained: readonly Answer[];
  /** A sorted answer was cut elsewhere than at one end. */
  readonly holes: boolean;
}

export const NO_LIMITS: Limits = { cap: null, spans: [], tooWide: [], doubts: [], unexplained: [], holes: false };

/** The part of a window that no span limit can have touched, given how far other answers reached. */
export function withinReach(window: Span, reach: Pick<Bests, 'forward' | 'backward'>, day: number): Span {
  return {
    start: Math.max(window.start, window.end - Math.max(day, reach.backward)),
    end: Math.min(window.end, window.start + Math.max(day, reach.forward)),
  };
}

interface Symptoms {
  readonly answer: Answer;
  readonly large: boolean;
  /** The units in which it lacks rows: within reach, and past it on either side. */
  readonly within: number[];
  readonly early: number[];
  readonly late: number[];
}

function symptomsOf(answer: Answer, dossier: Dossier): Symptoms {
  const reached = withinReach(answer.span, dossier.era, dossier.terms.day);
  const inHole = (unit: number) =>
    answer.first < unit && unit < answer.last && answer.silences.some((silence) => contains(silence, unit));
  const units = [...answer.missing.keys()].filter((unit) => !inHole(unit));
  return {
    answer,
    large: answer.rows >= LEAST_CAP && !isFarSmaller(answer, dossier.era),
    within: units.filter((unit) => contains(reached, unit)),
    early: units.filter((unit) => unit < reached.start),
    late: units.filter((unit) => unit >= reached.end),
  };
}

export function diagnose(dossier: Dossier): Limits {
  const all = dossier.shorts
    .filter(({ inquiry }) => inquiry !== 'explained')
    .map((answer) => symptomsOf(answer, dossier));
  const ties = ({ answer }: Symptoms) =>
    all.some((other) => other.answer.rows === answer.rows && other.answer.first !== answer.first);
  const lacksNothing = ({ within, early, late }: Symptoms) => within.length + early.length + late.length === 0;
  // Past reach, a cap and a span limit look the same, but only a cap stops every time at one count.
  // Sorted answers lose nothing by being taken for cut until a second one tells.
  const stopAlike = all.every(({ large, answer }) => !large || answer.rows === dossier.era.rows);
  const showsCap = (short: Symptoms) =>
    short.large &&
    (lacksNothing(short)
      ? short.answer.saidShort !== null
      : short.within.length > 0 ||
        (stopAlike && (dossier.sorted || isRound(short.answer.rows) || short.answer.corroborated || ties(short))));

  const believed = (short: Symptoms) =>
    !isDoubtful(short, dossier, short.large && all.some((other) => other !== short && showsCap(other)));
  const doubts = all.filter((short) => !believed(short));
  const shorts = all.filter((short) => !doubts.includes(short) && (short.answer.saidShort || !lacksNothing(short)));
  const cuts = shorts.some(showsCap) ? shorts.filter(({ large }) => large) : [];
  const { cap, holes } = capOf(cuts, dossier);

  const spans = new Map<SpanLimit['kind'], SpanLimit>();
  const tooWide: Answer[] = [];
  const unexplained: Answer[] = [];
  const { era, terms } = dossier;
  for (const short of shorts) {
    const { answer, within, early, late } = short;
    const width = widthOf(answer.span);
    const isCut = cuts.includes(short);
    const bound = (kind: SpanLimit['kind'], good: number, bad: number) => {
      spans.set(kind, { kind, good, bad: Math.min(bad, spans.get(kind)?.bad ?? Infinity) });
      tooWide.push(answer);
    };
    if (!hasRows(answer) && width > Math.max(era.withRows, terms.day)) bound('empty', era.withRows, width);
    else if (!isCut && within.length > 0) {
      // One that owns up to being short needs no limit to account for it, unless others stop at the same count.
      if (!answer.saidShort || (ties(short) && answer.rows >= LEAST_CAP)) unexplained.push(answer);
    } else if (lacksNothing(short)) {
      const reach = Math.max(terms.day, Math.min(era.forward, era.backward));
      if (!isCut && width > reach && !answer.cut) bound('short', reach, width);
    } else {
      const onlyLate = late.filter((unit) => !early.includes(unit) || era.forward <= era.backward);
      const onlyEarly = early.filter((unit) => !onlyLate.includes(unit));
      if (onlyLate.length > 0 && (!isCut || cap?.keeps === 'newest')) {
        bound('forward', Math.max(era.forward, terms.day), least(onlyLate) - answer.span.start + 1);
      }
      if (onlyEarly.length > 0 && (!isCut || cap?.keeps === 'oldest')) {
        bound('backward', Math.max(era.backward, terms.day), answer.span.end + least(onlyEarly.map((unit) => -unit)));
      }
    }
  }
  return { cap, spans: [...spans.values()], tooWide, doubts: doubts.map(({ answer }) => answer), unexplained, holes };
}

const least = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b));

/** The source may only have gained or lost a row, gone blank, or read a bound otherwise than the config says. */
function isDoubtful(
  { answer, large, within, early, late }: Symptoms,
  { edges, era }: Dossier,
  capIsKnown: boolean,
): boolean {
  if (answer.inquiry === 'confirmed' || answer.saidShort) return false;
  if (era.withRows === 0) return true;
  if (within.length === 0) return false;
  if (!hasRows(answer)) return widthOf(answer.span) <= era.withRows || widthOf(answer.span) === 1;
  const unseenEdge = (unit: number) =>
    (unit === answer.span.end - 1 && !edges.last) || (unit === answer.span.start && !edges.first);
  if (within.every(unseenEdge) && early.length + late.length === 0 && answer.inquiry === 'none' && !answer.corroborated)
    return true;
  return missingCount(answer) < FEW_MISSING && !(large && (answer.corroborated || capIsKnown));
}

function capOf(symptoms: readonly Symptoms[], dossier: Dossier): { cap: Cap | null; holes: boolean } {
  if (symptoms.length === 0) return { cap: null, holes: false };
  const { era, largestRow, terms } = dossier;
  const cuts = symptoms.map(({ answer }) => answer);
  const alike = cuts.every(({ rows }) => rows === era.rows)
    ? 'rows'
    : cuts.every(({ bytes }) => bytes + largestRow > era.bytes)
      ? 'bytes'
      : null;
  const windows = new Set(cuts.map(({ span }) => `${span.start} ${span.end}`)).size;
  const steady = alike !== null && (windows >= 3 || era.rows === terms.declaredCap);

  const sides = new Set<Cap['keeps']>();
  for (const { answer, within } of symptoms) {
    if (answer.first >= answer.last) continue;
    for (const unit of within) sides.add(unit >= answer.last ? 'oldest' : unit <= answer.first ? 'newest' : 'any');
  }
  const holes = dossier.sorted && (sides.size > 1 || sides.has('any'));
  const order = dossier.answers.findLast((answer) => answer.order !== 'flat')?.order;
  const [side = order === 'descending' ? 'newest' : 'oldest'] = sides;
  return { cap: { cuts, alike, steady, keeps: !dossier.sorted || holes || dossier.holes ? 'any' : side }, holes };
}

/** The latest cuts all stop at one count, below earlier answers: the cap does not wander, but has dropped. */
export function firstOfLowerCap(cap: Cap | null, { answers, eraStart }: Dossier): Answer | undefined {
  if (!cap || cap.alike) return undefined;
  const earlier = cap.cuts.toSorted((a, b) => a.arrivedAt - b.arrivedAt);
  const latest = earlier.splice(-3);
  // A cap that has wandered before gives three equal counts now and then by chance.
  if (new Set(earlier.map(({ rows }) => rows)).size > 1) return undefined;
  const [first] = latest;
  if (!first || first.arrivedAt <= eraStart || new Set(latest.map(({ span }) => span.start)).size < 3) return undefined;
  const isLower =
    latest.every(({ rows }) => rows === first.rows) &&
    answers.every(({ rows, arrivedAt }) => arrivedAt < first.arrivedAt || rows <= first.rows);
  return isLower ? first : undefined;
}
