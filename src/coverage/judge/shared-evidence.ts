// The evidence that the partitions of one archive share in an update. All spans count grid units.
import { type Judgement, provenBy } from '../../core/ledger.js';
import { contains, intersection, type Span, widthOf } from '../../core/span.js';
import { isFarSmaller, isRound, LEAST_CAP, type Maxima } from './answer.js';
import { type AnswerDigest, compareDigests, sizeOf } from './digest.js';
import { emptyStretchesOf } from './empty-stretches.js';
import type { KnownLimits } from './new-answer.js';

export interface AnswerSize {
  readonly rows: number;
  readonly bytes: number;
  /** How far from the window's start it had a row, or how far from its end, whichever is less. */
  readonly reach: number;
}

export interface WindowAnswer {
  readonly span: Span;
  readonly digest: AnswerDigest;
}

/** A partition's one answer for all the time that an update wants of it. */
export interface UpdateAnswer extends WindowAnswer {
  /** The partition's answers of earlier runs. */
  readonly earlier: readonly AnswerSize[];
  /** The first unit that no earlier run has covered in full. */
  readonly newFrom: number;
  /** How many stored keys it lacks. Null where that is not known. */
  readonly lacked: number | null;
}

type Edges = { readonly first: boolean; readonly last: boolean };

/** Rows come in a steady rhythm if this share of the units have some, and at least `LEAST_UNITS` have equally many. */
const LEAST_DENSITY = 0.4;
const LEAST_UNITS = 5;
/** A unit that is usually busy is taken for a holiday, or for not yet published, if so many partitions lack it. */
const LEAST_WITNESSES = 3;

const firstOf = ({ digest }: WindowAnswer) => digest.units[0] as number;
const lastOf = ({ digest }: WindowAnswer) => digest.units.at(-1) as number;
const sizeOfAnswer = ({ digest, span }: WindowAnswer): AnswerSize => ({
  rows: digest.rows,
  ...sizeOf(digest, span, 1),
});

/** Whether an answer has rows and shows no sign of a cut or a fault. Any other needs a scan of its own. */
export function looksWhole(
  { span, digest }: WindowAnswer,
  known: Omit<KnownLimits, 'maxWidth' | 'filePerUnit'>,
): boolean {
  const { units, rows, distinct, total, cut, strays, ahead } = digest;
  if (units.length === 0 || cut || distinct < rows || strays + ahead > 0 || (total ?? 0) > distinct) return false;
  if (rows >= (known.declaredCap ?? Infinity) || rows === known.rememberedCap) return false;
  return emptyStretchesOf({ span, units }, known.day).length === 0;
}

/** Whether `other` holds a row in the answer's window that the answer lacks. */
export function lacksRowsOf(answer: WindowAnswer, other: WindowAnswer): boolean {
  const common = intersection(answer.span, other.span);
  return common !== null && compareDigests(answer.digest, other.digest, common).onlySecond.length > 0;
}

/** The rows of each unit, if they come so steadily that a missing one would show. Otherwise null. */
function rhythmOf({ span, digest }: WindowAnswer): ReadonlyMap<number, number> | null {
  const counts = new Map<number, number>();
  for (const unit of digest.units) counts.set(unit, (counts.get(unit) ?? 0) + 1);
  const isEven = digest.rows < LEAST_CAP || (counts.size >= LEAST_UNITS && new Set(counts.values()).size === 1);
  return isEven && counts.size >= LEAST_DENSITY * widthOf(span) ? counts : null;
}

/** The units in which a cut could take off rows without taking a stored one. */
function newUnitsOf(answer: UpdateAnswer): number[] {
  const start = Math.max(answer.span.start, Math.min(answer.newFrom, lastOf(answer)));
  return Array.from({ length: answer.span.end - start }, (_, index) => start + index);
}

/**
 * Judges the update answers of many partitions together. Three things clear one: the partition's own earlier, larger
 * answer rules out a limit that it always had; any partition's later, larger answer rules out a limit that the source
 * has gained; and its rows rule out a limit that this partition alone has gained, since no stored row is lacking and
 * no new unit is short. An answer that cannot show all three needs a later, larger answer of its own partition.
 */
export class SharedEvidence {
  #edges: Edges = { first: false, last: false };
  /** The answers that were asked for after the latest update answer had arrived. */
  #later: AnswerSize[] = [];
  /** The units in which any partition had a row. */
  readonly #busy = new Set<number>();
  /** By unit, how many partitions lack it although they had rows a week before. */
  readonly #witnesses = new Map<number, number>();

  /** `day` is the number of units in a day. */
  constructor(private readonly day: number) {}

  /** Whether rows were served on a window's first unit and on a window's last, so that neither bound is exclusive. */
  get hasEdges(): boolean {
    return this.#edges.first && this.#edges.last;
  }

  addUpdate(answer: UpdateAnswer): void {
    this.#later = [];
    this.#observe(answer);
    const rhythm = rhythmOf(answer);
    for (const unit of rhythm ? newUnitsOf(answer) : []) {
      if (!rhythm?.has(unit) && this.#isUsuallyBusy(answer, unit))
        this.#witnesses.set(unit, (this.#witnesses.get(unit) ?? 0) + 1);
    }
  }

  /** Adds an answer that was asked for after all update answers so far had arrived. */
  addLater(answer: WindowAnswer): void {
    this.#observe(answer);
    this.#addLaterSize(sizeOfAnswer(answer));
  }

  /** Adds what a scan has shown that began after all update answers so far had arrived. */
  addLaterScan({ rows, bytes, forward, backward }: Maxima, edges: Edges): void {
    this.#addEdges(edges);
    this.#addLaterSize({ rows, bytes, reach: Math.min(forward, backward) });
  }

  /** Whether a later, larger answer of any partition would clear this one. */
  canShare(answer: UpdateAnswer): boolean {
    const rhythm = answer.lacked === 0 && this.#largerThan(answer, answer.earlier) ? rhythmOf(answer) : null;
    return rhythm !== null && newUnitsOf(answer).every((unit) => rhythm.has(unit) || this.#isQuiet(answer, unit));
  }

  hasLargerLater(answer: UpdateAnswer): boolean {
    return this.#largerThan(answer, this.#later) !== undefined;
  }

  /** `wider` is a later answer of the same partition, if one was asked for. Null where the evidence is lacking. */
  proofOf(answer: UpdateAnswer, wider?: WindowAnswer): Judgement | null {
    const { rows } = answer.digest;
    if (!this.hasEdges || (wider && lacksRowsOf(answer, wider))) return null;
    const earlier = this.#largerThan(answer, answer.earlier);
    if (isRound(rows) && !earlier) return null;
    const size = rows < LEAST_CAP ? 'few_rows' : 'larger_answer';
    if (wider && this.#largerThan(answer, [sizeOfAnswer(wider)]))
      return provenBy([size, 'reach'], `${rows} rows, and a later answer had ${wider.digest.rows}`);
    const later = this.#largerThan(answer, this.#later);
    if (!earlier || !later || !this.canShare(answer)) return null;
    return provenBy(
      ['earlier_answer', 'reach'],
      `${rows} rows; this partition had ${earlier.rows} earlier, and the source gave ${later.rows} later`,
    );
  }

  #largerThan({ span, digest }: WindowAnswer, others: readonly AnswerSize[]): AnswerSize | undefined {
    const reach = widthOf(span) > this.day ? widthOf(span) : 1;
    return others.find((other) => other.reach >= reach && (digest.rows < LEAST_CAP || isFarSmaller(digest, other)));
  }

  /** Whether a unit without rows is expected: no partition has any, and that is usual or many partitions show it. */
  #isQuiet(answer: UpdateAnswer, unit: number): boolean {
    if (this.#busy.has(unit)) return false;
    return !this.#isUsuallyBusy(answer, unit) || (this.#witnesses.get(unit) ?? 0) >= LEAST_WITNESSES;
  }

  #isUsuallyBusy({ span, digest }: WindowAnswer, unit: number): boolean {
    const [weekBefore, twoWeeksBefore] = [unit - 7 * this.day, unit - 14 * this.day];
    return !contains(span, weekBefore) || digest.units.includes(weekBefore) || digest.units.includes(twoWeeksBefore);
  }

  #observe(answer: WindowAnswer): void {
    const { span, digest } = answer;
    for (const unit of digest.units) this.#busy.add(unit);
    this.#addEdges({ first: firstOf(answer) === span.start, last: lastOf(answer) === span.end - 1 });
  }

  #addEdges({ first, last }: Edges): void {
    this.#edges = { first: this.#edges.first || first, last: this.#edges.last || last };
  }

  /** Keeps only the sizes that no other exceeds in every way. */
  #addLaterSize(size: AnswerSize): void {
    const exceeds = (a: AnswerSize, b: AnswerSize) => a.rows >= b.rows && a.bytes >= b.bytes && a.reach >= b.reach;
    if (!this.#later.some((other) => exceeds(other, size)))
      this.#later = [...this.#later.filter((other) => !exceeds(size, other)), size];
  }
}

/** A window must be this much wider than another for its answer to be clearly larger. */
const LEAST_WIDENING = 1.4;

/** The window of about twice the width that ends where `span` does. Null where there is no room for one. */
export function widerWindow(span: Span, maxWidth: number, earliest: number, day: number): Span | null {
  // A narrow window may lie in a weekend, so it grows by a week at least.
  const width = Math.min(maxWidth, Math.max(2 * widthOf(span), widthOf(span) + 7 * day), span.end - earliest);
  return width >= LEAST_WIDENING * widthOf(span) ? { start: span.end - width, end: span.end } : null;
}

/**
 * Narrows a wider window so that it ends on the answer's last row, and starts whole weeks before its first. Steady rows
 * then lie on both bounds, which shows that the source includes them.
 */
export function fittedToRows(wider: Span, answer: WindowAnswer, day: number): Span {
  const week = 7 * day;
  const start = firstOf(answer) - week * Math.floor((firstOf(answer) - wider.start) / week);
  const fitted = { start, end: lastOf(answer) + 1 };
  return widthOf(fitted) >= LEAST_WIDENING * widthOf(answer.span) ? fitted : wider;
}
