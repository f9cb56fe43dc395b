import { contains, intersection, type Span, widthOf } from '../../core/span.js';
import {
  type AnswerState,
  extendMaxima,
  type Halves,
  hasRows,
  isFarSmaller,
  LEAST_CAP,
  type Maxima,
  NO_MAXIMA,
  type ObservedAnswer,
  type Proof,
} from './answer.js';
import { compareAnswers } from './compare-answers.js';
import { confirmsEmpty, neighbourPredicts, type RefutedEmpty, storedRowsPredict } from './empty-answers.js';
import { emptyStretchesOf, isSecondAsking } from './empty-stretches.js';
import { type ArrivedAnswer, type KnownLimits, newAnswer } from './new-answer.js';

const MOST_ANSWERS_KEPT = 400;
const MOST_ROWS_KEPT = 1_000_000;

/** Only this file writes to an answer. */
const stateOf = (answer: ObservedAnswer) => answer as AnswerState;

/** All that one scan has seen of a source. Others hold it as `Readonly`, so it changes through its methods only. */
export class Observations {
  /** The recent answers, in order of arrival. */
  answers: readonly ObservedAnswer[] = [];
  /** The maxima of the limit period: the answers since the source last tightened its limits. */
  maxima: Maxima = NO_MAXIMA;
  periodStart = 0;
  /** The answers of this limit period that are short, by their own word or against other answers. */
  shorts: readonly ObservedAnswer[] = [];
  /** Answers that were shown whole without a larger one. */
  whole: readonly ObservedAnswer[] = [];
  /** Row counts at which an answer was cut. */
  cutCounts: readonly number[] = [];
  largestRow = 0;
  /** Whether a row was ever served on a window's first unit, and on its last. */
  edges: { readonly first: boolean; readonly last: boolean };
  sorted = true;
  /** A sorted answer was cut elsewhere than at one end. */
  holes = false;
  /** A narrower answer agreed with the inside of a cut one. */
  interiorChecked = false;
  /** Two unsorted answers have had a second look. */
  spotChecked = false;
  totalsAreCapped = false;
  /** The source was seen to gain rows during this scan. */
  isGrowing = false;
  /** The source gave an empty answer, and then rows for the same window. */
  hadFalseEmpty = false;
  refutedEmpties: readonly RefutedEmpty[] = [];
  widestWithRows = 0;
  /** Units that lost rows, and when that was seen. */
  readonly #changed = new Map<number, number>();

  constructor(readonly known: KnownLimits) {
    this.edges = { first: known.filePerUnit, last: known.filePerUnit };
  }

  /** Adds an answer and compares it with the earlier ones. `fresh` counts its rows that no earlier answer held. */
  add(arrival: ArrivedAnswer): { answer: ObservedAnswer; fresh: number } {
    const answer = newAnswer(arrival, this);
    const { span } = answer;
    const earlier = arrival.borrowed
      ? []
      : this.answers.filter((other) => other.span.start <= span.end && span.start <= other.span.end);
    if (!arrival.divided) this.#credit(answer);

    const isSeenBefore = new Uint8Array(answer.units.length);
    for (const other of earlier) {
      const common = intersection(other.span, span);
      if (common) for (const index of this.#compare(other, answer, common, arrival.divided)) isSeenBefore[index] = 1;
    }
    this.#noteEmptyStretches(answer, earlier);
    const { expects } = arrival;
    if (expects !== undefined && !answer.units.includes(expects)) {
      stateOf(answer).lacksStoredRow = answer.missing.size === 0;
      this.#noteMissing(answer, [expects], true);
    }
    if (arrival.divided) this.forgetShort(answer);
    else if (answer.saidShort) this.#noteShort(answer);
    if (!arrival.divided && !arrival.borrowed) this.answers = [...this.answers, answer];
    return { answer, fresh: answer.distinct - isSeenBefore.reduce((sum, is) => sum + is, 0) };
  }

  /** Notes that a unit has lost its rows at the source, so that answers without them do not count as short. */
  forgetUnit(unit: number, at: number): void {
    this.#changed.set(unit, at);
    this.refutedEmpties = this.refutedEmpties.filter(({ span }) => !contains(span, unit));
    for (const short of this.shorts) stateOf(short).missing.delete(unit);
    this.shorts = this.shorts.filter((short) => short.saidShort || short.missing.size > 0);
  }

  get hasForgotten(): boolean {
    return this.#changed.size > 0;
  }

  /** Whether the unit's rows are gone. Where none is served up to a unit that lost its rows, all before it count as gone. */
  isForgotten(unit: number): boolean {
    if (this.#changed.size === 0) return false;
    const oldestServed = this.answers.reduce((oldest, { first }) => Math.min(oldest, first), Infinity);
    const hasExpired = (lost: number) => unit < lost && lost < oldestServed && oldestServed < Infinity;
    return this.#changed.has(unit) || [...this.#changed.keys()].some(hasExpired);
  }

  /**
   * Starts a limit period at this answer. The source has tightened its limits, so earlier answers no longer show what
   * it can give.
   */
  startLimitPeriod(first: ObservedAnswer): void {
    this.periodStart = first.arrivedAt;
    this.maxima = this.periodAnswers().reduce(extendMaxima, extendMaxima(NO_MAXIMA, first));
    this.shorts = this.shorts.filter((short) => short.arrivedAt >= first.arrivedAt);
    this.whole = [];
  }

  periodAnswers(): ObservedAnswer[] {
    return this.answers.filter((answer) => answer.arrivedAt >= this.periodStart);
  }

  /** Forgets old answers but the largest and those that are needed, which bounds the memory of a long scan. */
  forgetOldAnswers(isNeeded: (answer: ObservedAnswer) => boolean): void {
    let [answers, rows] = [0, 0];
    const isBest = ({ rows, bytes }: ObservedAnswer) => rows === this.maxima.rows && bytes === this.maxima.bytes;
    const best = this.answers.findLast(isBest) ?? this.answers.findLast((answer) => answer.rows === this.maxima.rows);
    const keeps = (answer: ObservedAnswer) => {
      rows += answer.units.length;
      return (
        (++answers <= MOST_ANSWERS_KEPT && (rows <= MOST_ROWS_KEPT || answers <= 8)) ||
        answer === best ||
        isNeeded(answer)
      );
    };
    this.answers = this.answers.toReversed().filter(keeps).reverse();
    this.whole = this.whole.filter((answer) => !this.whole.some((other) => isFarSmaller(answer, other))).slice(-8);
  }

  /** Keeps what the inferred limits have shown, since the answers that showed it may be forgotten. */
  noteLimits({ cap, holes }: { cap: { cuts: readonly ObservedAnswer[] } | null; holes: boolean }): void {
    this.holes ||= holes;
    this.totalsAreCapped ||= cap?.cuts.some((cut) => cut.total === cut.distinct && !cut.saidShort) ?? false;
  }

  /** A short answer shows that the source has tightened its limits. It starts a new limit period. */
  noteTighterLimits(first: ObservedAnswer): void {
    this.setRecheck(first, 'explained');
    if (first.rows >= LEAST_CAP) this.cutCounts = [...this.cutCounts, first.rows];
    this.startLimitPeriod(first);
  }

  forgetShort(answer: ObservedAnswer): void {
    this.shorts = this.shorts.filter((short) => short !== answer);
  }

  setProof(answer: ObservedAnswer, proof: Proof | null): void {
    stateOf(answer).proof = proof;
  }

  setRecheck(answer: ObservedAnswer, stage: ObservedAnswer['recheck']): void {
    stateOf(answer).recheck = stage;
  }

  /** A window that lacked rows held them when it was asked for again. The source is growing, or its empty answer was false. */
  noteRecovery(answer: ObservedAnswer): void {
    this.setRecheck(answer, 'explained');
    if (hasRows(answer)) this.isGrowing ||= !answer.lacksEarlierRows;
    else this.hadFalseEmpty = true;
  }

  confirmEmpty(answer: ObservedAnswer): void {
    stateOf(answer).emptiness = 'confirmed';
  }

  /** `unit` is the answer for the one unit in which `answer` has a row twice. */
  noteCopies(answer: ObservedAnswer, unit: ObservedAnswer): void {
    if (unit.copies > 0) stateOf(answer).copiesAreReal = true;
    else stateOf(answer).saidShort = `${answer.distinct} distinct rows of a total of ${answer.total}`;
  }

  /** Narrower answers agree with this one. Without parts, it is a single unit that is merely the largest answer. */
  noteHalves(answer: ObservedAnswer, halves: Halves, emptyStretches = answer.emptyStretches): void {
    Object.assign(stateOf(answer), { halves, emptyStretches });
    if (answer.missing.size === 0 || halves.parts.length === 0) this.whole = [...this.whole, answer];
  }

  noteInteriorChecked(): void {
    this.interiorChecked = true;
  }

  noteSpotChecked(): void {
    this.spotChecked = true;
  }

  noteWidened(answer: ObservedAnswer): void {
    stateOf(answer).widened = true;
  }

  countTest(answer: ObservedAnswer): void {
    stateOf(answer).tests++;
  }

  /** A window that is asked for again keeps its count of tests, so that testing it comes to an end. */
  inheritTests(answer: ObservedAnswer, { tests, widened }: ObservedAnswer): void {
    Object.assign(stateOf(answer), { tests, widened });
  }

  #noteEmptyStretches(answer: ObservedAnswer, earlier: readonly ObservedAnswer[]): void {
    const { day } = this.known;
    const isConfirmed = (stretch: Span) => isSecondAsking(answer, stretch, this.answers);
    if (hasRows(answer)) {
      stateOf(answer).emptyStretches = emptyStretchesOf(answer, day).filter((stretch) => !isConfirmed(stretch));
      // An earlier empty answer becomes unexpected when its neighbour turns out dense.
      for (const other of earlier) {
        if (!hasRows(other) && other.emptiness === 'plausible' && neighbourPredicts(other, answer, day))
          stateOf(other).emptiness = 'unexpected';
      }
    } else if (isConfirmed(answer.span) || earlier.some((other) => confirmsEmpty(other, answer)))
      this.confirmEmpty(answer);
    else if (storedRowsPredict(answer, day) || earlier.some((other) => neighbourPredicts(answer, other, day))) {
      stateOf(answer).emptiness = 'unexpected';
    }
  }

  #credit(answer: ObservedAnswer): void {
    for (const other of this.answers)
      if (other.arrivedAt < answer.askedAt) stateOf(other).after = extendMaxima(other.after, answer);
    this.maxima = extendMaxima(this.maxima, answer);
    const withRows = hasRows(answer) ? widthOf(answer.span) : 0;
    this.widestWithRows = Math.max(this.widestWithRows, withRows);
    this.refutedEmpties = this.refutedEmpties.map(({ span, widestSince }) => ({
      span,
      widestSince: Math.max(widestSince, withRows),
    }));
    this.largestRow = Math.max(this.largestRow, answer.largestRow);
    this.sorted &&= answer.order !== 'mixed';
    this.edges = {
      first: this.edges.first || answer.first === answer.span.start,
      last: this.edges.last || answer.last === answer.span.end - 1,
    };
  }

  #compare(earlier: ObservedAnswer, later: ObservedAnswer, common: Span, divided = false): number[] {
    const facts = { isGrowing: this.isGrowing, lostRowsAt: this.#changed, divided };
    const { shared, earlierLacks, laterLacks, pointsToCut } = compareAnswers(earlier, later, common, facts);
    for (const [answer, lacking] of [
      [stateOf(earlier), earlierLacks],
      [stateOf(later), laterLacks],
    ] as const) {
      answer.tested += shared.length + lacking.length;
      answer.held += shared.length;
      answer.corroborated ||= lacking.length > 0 && pointsToCut;
      this.#noteMissing(answer, lacking, answer === later);
    }
    return shared;
  }

  #noteMissing(answer: ObservedAnswer, units: readonly number[], heldEarlier: boolean): void {
    if (units.length === 0) return;
    if (!hasRows(answer) && answer.missing.size === 0)
      this.refutedEmpties = [...this.refutedEmpties, { span: answer.span, widestSince: 0 }];
    const counts = new Map<number, number>();
    for (const unit of units) counts.set(unit, (counts.get(unit) ?? 0) + 1);
    for (const [unit, rows] of counts) stateOf(answer).missing.set(unit, Math.max(rows, answer.missing.get(unit) ?? 0));
    stateOf(answer).lacksEarlierRows ||= heldEarlier;
    this.#noteShort(answer);
  }

  #noteShort(answer: ObservedAnswer): void {
    if (answer.arrivedAt >= this.periodStart && answer.recheck !== 'explained' && !this.shorts.includes(answer))
      this.shorts = [...this.shorts, answer];
  }
}
