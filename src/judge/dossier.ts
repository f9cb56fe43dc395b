import { contains, intersection, overlaps, type Span, widthOf } from '../model/span.js';
import { type Answer, type Bests, extend, hasRows, isFarSmaller, LEAST_CAP, NO_BESTS } from './answer.js';
import { compareProfiles, type Profile } from './profile.js';
import { isSecondAsking, silencesOf } from './silence.js';

/** Lacking fewer rows than this, an answer may only have missed a change at the source. */
export const FEW_MISSING = 5;
const MOST_ANSWERS_KEPT = 400;
const MOST_ROWS_KEPT = 1_000_000;

/** What the config and earlier runs say of a source, in grid units. */
export interface Terms {
  readonly maxWidth: number;
  /** The units in a day, and at least 1. A window no wider needs no evidence of reach. */
  readonly day: number;
  readonly declaredCap: number | null;
  readonly rememberedCap: number | null;
  /** Each request names one unit, so there is no bound to misread. */
  readonly filePerUnit: boolean;
}

export interface Arrival {
  readonly id: number;
  readonly span: Span;
  readonly profile: Profile;
  readonly askedAt: number;
  readonly arrivedAt: number;
  /** A unit that is known to have a row. */
  readonly expects?: number | undefined;
  /** Asked of another partition: evidence of what the source can do, but of no row here. */
  readonly borrowed?: boolean | undefined;
  /** Put together from several requests, so its size proves nothing. */
  readonly divided?: boolean | undefined;
}

/** All that one walk has seen of a source. */
export class Dossier {
  /** In order of arrival. Old ones are let go. */
  answers: Answer[] = [];
  /** Since the source last changed its limits. */
  era: Bests = NO_BESTS;
  eraStart = 0;
  shorts: Answer[] = [];
  /** Answers that were shown whole without a larger one. */
  whole: Answer[] = [];
  /** Row counts at which an answer was cut. */
  readonly cutCounts = new Set<number>();
  largestRow = 0;
  /** Whether a row was ever served on a window's first unit, and on its last. */
  readonly edges: { first: boolean; last: boolean };
  sorted = true;
  /** A sorted answer was cut elsewhere than at one end. */
  holes = false;
  /** A narrower answer agreed with the inside of a cut one. */
  interiorChecked = false;
  /** Two unsorted answers have had a second look. */
  spotChecked = false;
  totalsAreCapped = false;
  /** The source was seen to gain rows during this walk. */
  lively = false;
  /** The source gave an empty answer, and then rows for the same window. */
  flaky = false;
  /** Units that lost rows, and when that was seen. */
  readonly #changed = new Map<number, number>();

  constructor(readonly terms: Terms) {
    this.edges = { first: terms.filePerUnit, last: terms.filePerUnit };
  }

  /** Gives the answer, and how many of its rows no earlier answer held. */
  add(arrival: Arrival): { answer: Answer; fresh: number } {
    const answer = this.#open(arrival);
    const { span } = answer;
    const earlier = arrival.borrowed
      ? []
      : this.answers.filter((other) => other.span.start <= span.end && span.start <= other.span.end);
    if (!arrival.divided) this.#credit(answer);

    const seenBefore = new Set<number>();
    for (const other of earlier) {
      const common = intersection(other.span, span);
      if (common) for (const index of this.#compare(other, answer, common, arrival.divided)) seenBefore.add(index);
    }
    this.#noteSilences(answer, earlier);
    const { expects } = arrival;
    if (expects !== undefined && !answer.units.includes(expects)) this.#noteMissing(answer, [expects], true);
    if (arrival.divided) this.shorts = this.shorts.filter((short) => short !== answer);
    else if (answer.saidShort) this.#noteShort(answer);
    if (!arrival.divided && !arrival.borrowed) this.answers.push(answer);
    return { answer, fresh: answer.distinct - seenBefore.size };
  }

  /** The unit no longer has the rows that earlier answers showed there. */
  forgetUnit(unit: number, at: number): void {
    this.#changed.set(unit, at);
    for (const short of this.shorts) short.missing.delete(unit);
    this.shorts = this.shorts.filter((short) => short.saidShort || short.missing.size > 0);
  }

  get hasForgotten(): boolean {
    return this.#changed.size > 0;
  }

  isForgotten(unit: number): boolean {
    return this.#changed.has(unit);
  }

  /** The source has tightened its limits, so what it gave before this answer is no guide. */
  startEra(first: Answer): void {
    this.eraStart = first.arrivedAt;
    this.era = this.eraAnswers().reduce(extend, extend(NO_BESTS, first));
    this.shorts = this.shorts.filter((short) => short.arrivedAt >= first.arrivedAt);
    this.whole = [];
  }

  eraAnswers(): Answer[] {
    return this.answers.filter((answer) => answer.arrivedAt >= this.eraStart);
  }

  /** Bounds the memory of a long walk. */
  letGo(isNeeded: (answer: Answer) => boolean): void {
    let [answers, rows] = [0, 0];
    const isBest = ({ rows, bytes }: Answer) => rows === this.era.rows && bytes === this.era.bytes;
    const best = this.answers.findLast(isBest) ?? this.answers.findLast((answer) => answer.rows === this.era.rows);
    const keeps = (answer: Answer) => {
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

  #open({ id, span, profile, askedAt, arrivedAt, divided }: Arrival): Answer {
    const answer: Answer = {
      ...profile,
      id,
      span,
      askedAt,
      arrivedAt,
      first: profile.units[0] ?? Infinity,
      last: profile.units.at(-1) ?? -Infinity,
      hadLargerBefore: this.answers.some((other) => other.rows > profile.rows && other.arrivedAt < askedAt),
      saidShort: this.#saidShort(profile, span, divided),
      copiesAreReal: widthOf(span) === 1 || profile.doubled === null,
      silences: [],
      after: NO_BESTS,
      missing: new Map(),
      tested: 0,
      held: 0,
      lacksEarlierRows: false,
      corroborated: false,
      inquiry: 'none',
      halves: null,
      widened: false,
      tests: 0,
      proof: null,
    };
    answer.after = extend(NO_BESTS, answer);
    return answer;
  }

  #saidShort({ cut, total, distinct, copies, rows }: Profile, span: Span, divided = false): string | null {
    const { declaredCap, rememberedCap } = this.terms;
    if (cut) return cut;
    if (total !== null && distinct + copies < total) return `${distinct} distinct rows of a total of ${total}`;
    if (divided) return null;
    if (declaredCap !== null && rows >= declaredCap) return `${rows} rows reach window.row_cap`;
    const isRemembered =
      rows === rememberedCap && this.era.rows <= rows && widthOf(span) > 1 && this.whole.length === 0;
    return isRemembered ? `${rows} rows, the cap that an earlier run found` : null;
  }

  #noteSilences(answer: Answer, earlier: readonly Answer[]): void {
    const { day } = this.terms;
    const unconfirmed = (of: Answer, silences: Span[]) =>
      silences.filter((silence) => !isSecondAsking(of, silence, this.answers));
    answer.silences = unconfirmed(
      answer,
      this.flaky && !hasRows(answer) ? [answer.span] : silencesOf(answer, day, earlier),
    );
    // An empty answer becomes odd when its neighbour turns out dense.
    for (const other of earlier) {
      if (hasRows(other) || other.silences.length > 0 || overlaps(other.span, answer.span)) continue;
      other.silences = unconfirmed(other, silencesOf(other, day, [answer]));
    }
  }

  #credit(answer: Answer): void {
    for (const other of this.answers) if (other.arrivedAt < answer.askedAt) other.after = extend(other.after, answer);
    this.era = extend(this.era, answer);
    this.largestRow = Math.max(this.largestRow, answer.largestRow);
    this.sorted &&= answer.order !== 'mixed';
    this.edges.first ||= answer.first === answer.span.start;
    this.edges.last ||= answer.last === answer.span.end - 1;
  }

  #compare(earlier: Answer, later: Answer, common: Span, divided = false): number[] {
    const { onlyFirst, onlySecond, shared } = compareProfiles(earlier, later, common);
    const lost = onlyFirst.filter((unit) => (this.#changed.get(unit) ?? 0) < earlier.arrivedAt);
    const isClearOfAnyCap = earlier.rows < LEAST_CAP || isFarSmaller(earlier, earlier.after);
    const withinRows = {
      start: earlier.span.end - earlier.after.backward,
      end: earlier.span.start + earlier.after.forward,
    };
    const isGain =
      this.lively &&
      onlySecond.length < FEW_MISSING &&
      isClearOfAnyCap &&
      onlySecond.every((unit) => contains(withinRows, unit));
    const gained = isGain ? [] : onlySecond;
    for (const [answer, lacking] of [
      [earlier, gained],
      [later, lost],
    ] as const) {
      answer.tested += shared.length + lacking.length;
      answer.held += shared.length;
      answer.corroborated ||=
        lacking.length > 0 &&
        earlier.rows >= LEAST_CAP &&
        (divided || (earlier.rows === later.rows && earlier.span.start !== later.span.start));
      this.#noteMissing(answer, lacking, answer === later);
    }
    return shared;
  }

  #noteMissing(answer: Answer, units: readonly number[], heldEarlier: boolean): void {
    if (units.length === 0) return;
    const counts = new Map<number, number>();
    for (const unit of units) counts.set(unit, (counts.get(unit) ?? 0) + 1);
    for (const [unit, rows] of counts) answer.missing.set(unit, Math.max(rows, answer.missing.get(unit) ?? 0));
    answer.lacksEarlierRows ||= heldEarlier;
    this.#noteShort(answer);
  }

  #noteShort(answer: Answer): void {
    if (answer.arrivedAt >= this.eraStart && answer.inquiry !== 'explained' && !this.shorts.includes(answer))
      this.shorts.push(answer);
  }
}
