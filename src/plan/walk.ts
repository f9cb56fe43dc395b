import { type Answer, hasRows, LEAST_CAP, missingCount } from '../judge/answer.js';
import { Docket } from '../judge/docket.js';
import { FEW_MISSING, type Terms } from '../judge/dossier.js';
import type { Profile } from '../judge/profile.js';
import { mayBeCut, proofOf } from '../judge/verdict.js';
import { describeShortfall } from '../judge/wording.js';
import { intersect, type Span, union, widthOf } from '../model/span.js';
import { concludeCopies, concludeHalves, concludeInquiry, showsRowGone } from './inquiry.js';
import { isStored, type Order, unitAt } from './order.js';
import { Planner, type Scope } from './planner.js';
import { blankSource, IGNORES_DATES, NO_EVIDENCE, NO_RECORDS, type Stop } from './stop.js';

export interface WalkOptions extends Terms, Scope {
  readonly targets: readonly Span[];
  /** `window.split_by` is set. */
  readonly divisible: boolean;
}

export interface Fault {
  readonly blocked: boolean;
  readonly reason: string;
  /** It may be an outage, and need not be a refusal. */
  readonly mayPass: boolean;
  readonly halts: boolean;
}

/** `id` is the attempt's number in the ledger. */
export type Reply = { readonly id: number } & ({ readonly profile: Profile } | { readonly fault: Fault });

const MOST_BLOCKS = 3;
/** After two smallest windows have failed, which may be neighbours. */
const MOST_FAILURES_ELSEWHERE = 2;
const MOST_EMPTY_KNOWN_UNITS = 3;
const MOST_ANSWERS_FOR_A_UNIT = 4;
/** Windows replaced with no time settled in between. */
const MOST_IN_VAIN = 400;

/**
 * Covers some time of one stream. It sends nothing and stores nothing: its driver takes orders from `next`, brings
 * replies to `report`, and is done when neither is left.
 */
export class Walk {
  readonly docket: Docket;
  readonly planner: Planner;
  stopped: Stop | null = null;
  /** Rows in stored answers, each counted once. */
  rowsSeen = 0;
  readonly #blocked: { id: number; span: Span; lost: readonly Span[]; reason: string }[] = [];
  #emptyKnownUnits = 0;
  #setbacksInARow = 0;
  #lastUnresolved: readonly Span[] = [];
  readonly #halves = new Map<Answer, (Answer | null)[]>();

  constructor(readonly options: WalkOptions) {
    this.docket = new Docket(options, options.targets);
    this.planner = new Planner(this.docket, options);
  }

  next(): Order | null {
    while (!this.stopped) {
      const move = this.planner.nextMove();
      if (move === null || 'purpose' in move) return move;
      if ('giveUp' in move) this.#giveUp(move.giveUp);
      else if ('newEra' in move) this.docket.dossier.startEra(move.newEra);
      else if ('unreachable' in move) this.planner.markUnreachable(move.unreachable);
      else {
        move.takeAsWhole.halves = { span: move.takeAsWhole.span, parts: [] };
        this.docket.dossier.whole.push(move.takeAsWhole);
      }
      this.#review();
    }
    return null;
  }

  /** `borrowed` marks the answer of another partition. */
  report(order: Order, reply: Reply, borrowed = false): void {
    const times = this.planner.arrived(order);
    const { docket } = this;
    const fault = 'fault' in reply ? reply.fault : this.#strayFault(reply.profile);
    let answer: Answer | null = null;
    if (fault) this.#failed(order, reply.id, fault);
    else if ('profile' in reply) {
      this.planner.answered(order.span);
      this.#retryBlocked();
      const divided = order.purpose === 'divide';
      const added = docket.dossier.add({
        ...reply,
        ...times,
        span: order.span,
        expects: order.expects,
        borrowed,
        divided,
      });
      answer = added.answer;
      if (isStored(order)) this.rowsSeen += added.fresh;
      if (isStored(order) && !divided) docket.pending.set(answer, []);
      if (hasRows(answer) && docket.dossier.edges.first && docket.dossier.edges.last) this.#emptyKnownUnits = 0;
    }
    this.#followUp(order, answer);
    this.#review();
    if (answer && order.purpose === 'reach') this.#noteHiddenRow(order, answer);
    docket.dossier.letGo((each) => docket.pending.has(each));
  }

  /** Nothing more can be asked, yet answers are pending: they are all empty, and no row is known to test the source with. */
  get lacksRows(): boolean {
    return !this.stopped && this.docket.pending.size > 0;
  }

  /** What never got its evidence becomes a gap. */
  finish(): void {
    const { docket } = this;
    if (this.lacksRows) this.stopped = this.#emptyKnownUnits > 0 ? blankSource(docket.dossier) : NO_RECORDS;
    // All evidence assumes that the source answers what it is asked.
    const isVoid = this.stopped === IGNORES_DATES;
    if (isVoid) docket.reopenAll();
    for (const answer of isVoid ? [] : docket.pending.keys()) {
      const proof = proofOf(answer, docket);
      if (proof) docket.complete(answer, proof);
    }
    for (const answer of docket.pending.keys()) {
      const open = intersect([answer.span], docket.unresolved);
      if (open.length === 0 || !this.stopped) docket.dismiss(answer);
      else docket.close(answer, open, this.stopped.outcome, this.stopped.reason);
    }
  }

  /** Rows lie outside the window, and the source has not shown that it filters at all. */
  #strayFault({ strays, ahead, units, rows, bytes }: Profile): Fault | null {
    const { answers, era } = this.docket.dossier;
    const isAlwaysTheSame =
      answers.length > 0 && answers.every((other) => other.rows === rows && other.bytes === bytes);
    const isMostlyStray = strays >= 3 && strays > units.length && rows >= era.rows;
    if (!isMostlyStray && !(isAlwaysTheSame && ahead > 0 && rows >= LEAST_CAP)) return null;
    const halts = (isAlwaysTheSame || this.planner.setbacks.streak.failures >= 2) && !this.options.filePerUnit;
    return { blocked: false, reason: IGNORES_DATES.reason, mayPass: false, halts };
  }

  #failed(order: Order, id: number, fault: Fault): void {
    const { setbacks } = this.planner;
    const { span, standsFor = span } = order;
    const outcome = fault.blocked ? 'blocked' : 'failed';
    if (fault.blocked) setbacks.streak.blocks++;
    if (order.isElsewhere) setbacks.streak.elsewhere++;
    setbacks.failed(span, fault.mayPass);
    if (fault.halts || setbacks.streak.blocks >= MOST_BLOCKS || setbacks.streak.elsewhere >= MOST_FAILURES_ELSEWHERE) {
      this.stopped ??=
        fault.reason === IGNORES_DATES.reason
          ? IGNORES_DATES
          : { code: fault.blocked ? 'source_blocked' : 'source_down', outcome, reason: fault.reason };
    }
    const isFinal = fault.blocked || this.stopped !== null || widthOf(span) === 1;
    if (widthOf(span) === 1 && order.purpose !== 'outage') setbacks.markBad(standsFor);
    if (!isStored(order)) return;
    const lost = isFinal ? intersect([standsFor], this.docket.unresolved) : [];
    if (widthOf(span) > 1) setbacks.narrow(span);
    if (fault.blocked && widthOf(span) > 1) this.#blocked.push({ id, span, lost, reason: fault.reason });
    this.docket.closeFailure(id, lost.length > 0 ? lost : [span], lost.length > 0 ? outcome : 'split', fault.reason);
  }

  /** The source answers other windows, so it refuses these for their width or for one of their days. */
  #retryBlocked(): void {
    for (const { id, span, lost, reason } of this.stopped ? [] : this.#blocked.splice(0)) {
      this.docket.closeFailure(id, [span], 'split', reason);
      this.docket.unresolved = union([...this.docket.unresolved, ...lost]);
    }
  }

  #followUp(order: Order, answer: Answer | null): void {
    const { docket } = this;
    const { purpose, about } = order;
    if (answer && purpose === 'known_row') {
      if (showsRowGone(order, answer, docket)) {
        docket.dossier.forgetUnit(order.span.start, answer.askedAt);
        if (!hasRows(answer) && ++this.#emptyKnownUnits >= MOST_EMPTY_KNOWN_UNITS)
          this.stopped ??= blankSource(docket.dossier);
        return;
      }
      answer.inquiry = 'confirmed';
    }
    if (answer && order.repeats && answer.rows < order.repeats.rows && missingCount(answer) >= FEW_MISSING)
      docket.dossier.startEra(answer);
    if (!about) return;
    if (purpose === 'halves') this.#gatherHalf(about, answer);
    else if (purpose === 'copies') concludeCopies(about, answer);
    else if (purpose === 'spot') docket.dossier.spotChecked = true;
    else if (purpose === 'wider') about.widened = true;
    else if (purpose === 'interior') docket.dossier.interiorChecked ||= answer?.missing.size === 0;
    else if (purpose === 'divide') this.#concludeDivision(about, answer);
    else if (docket.limits.doubts.includes(about)) concludeInquiry(about, order, answer, docket);
    else if (purpose === 'again' && answer && docket.pending.has(about)) {
      answer.tests = about.tests;
      answer.widened = about.widened;
      docket.dismiss(about);
    }
  }

  #gatherHalf(whole: Answer, half: Answer | null): void {
    const parts = [...(this.#halves.get(whole) ?? []), half];
    this.#halves.set(whole, parts);
    if (this.planner.isAsking(whole, 'halves')) return;
    this.#halves.delete(whole);
    if (!concludeHalves(whole, parts, this.docket) && whole.missing.size === 0 && this.docket.pending.has(whole))
      this.#replace(whole);
  }

  #concludeDivision(cut: Answer, parts: Answer | null): void {
    if (!parts) return;
    const { docket } = this;
    const isShort = parts.saidShort !== null || parts.missing.size > 0 || parts.distinct < (cut.total ?? 0);
    if (isShort)
      docket.close(parts, [parts.span], 'truncated', parts.saidShort ?? 'the values of window.split_by leave rows out');
    else docket.complete(parts, { spans: [parts.span], size: 'split_by' });
    docket.dismiss(cut);
  }

  /** The cap cut a test of reach before its known row, so reach cannot be shown there. */
  #noteHiddenRow({ side, expects, span }: Order, test: Answer): void {
    const { docket } = this;
    if (!side || expects === undefined || !test.missing.has(expects) || !docket.limits.cap?.cuts.includes(test)) return;
    const isSurelyCap = new Set(docket.limits.cap.cuts.map((cut) => cut.span.start)).size > 1;
    if (isSurelyCap && docket.limits.spans.every(({ kind }) => kind !== side))
      docket.trusted = { side, width: widthOf(span), before: test.askedAt };
    this.planner.markUnreachable(side);
    this.#review();
  }

  #review(): void {
    const { docket, planner } = this;
    for (const answer of docket.review((each) => planner.isAsking(each, 'halves'))) {
      if (widthOf(answer.span) === 1 && docket.isWanted(answer.span) && mayBeCut(answer, docket))
        this.#truncate(answer);
      else this.#replace(answer);
    }
    planner.setbacks.keepCeilingsOver(docket.unresolved);
  }

  #giveUp(answer: Answer): void {
    const proof = proofOf(answer, this.docket);
    if (proof?.spans.some((span) => this.docket.isWanted(span))) this.docket.complete(answer, proof);
    else if (widthOf(answer.span) === 1 && answer.rows >= LEAST_CAP) this.#truncate(answer);
    else this.#replace(answer);
  }

  #truncate(answer: Answer): void {
    const { docket, planner } = this;
    const { span } = answer;
    // A source's own "short" can be a passing timeout, or a total that is a moment out of date.
    const mayPass = answer.cut !== null || (answer.total !== null && !docket.limits.cap?.steady);
    if (mayPass && planner.setbacks.countDrop(span.start) < 2) {
      docket.dismiss(answer);
      return;
    }
    docket.close(answer, [span], 'truncated', describeShortfall(answer));
    if (this.options.divisible) planner.queue({ span, purpose: 'divide', about: answer });
  }

  /** What is asked in its place is narrower, so that no window is tried for ever. */
  #replace(answer: Answer): void {
    const { docket } = this;
    const { setbacks } = this.planner;
    const { span } = answer;
    const width = widthOf(span);
    const { cap, spans } = docket.limits;
    docket.dismiss(answer);
    if (!docket.isWanted(span)) return;
    this.#setbacksInARow = docket.unresolved === this.#lastUnresolved ? this.#setbacksInARow + 1 : 0;
    this.#lastUnresolved = docket.unresolved;
    if (this.#setbacksInARow > MOST_IN_VAIN) this.stopped ??= NO_EVIDENCE;
    if (width === 1) {
      if (setbacks.countDrop(span.start) >= MOST_ANSWERS_FOR_A_UNIT)
        docket.close(answer, [span], 'failed', 'the answers for it keep disagreeing');
    } else if (cap && mayBeCut(answer, docket)) {
      if (cap.keeps !== 'any' && answer.first === answer.last) setbacks.narrow(unitAt(answer.first));
      setbacks.narrow(span, cap.keeps === 'any' ? 0.85 : 0.5);
    } else
      setbacks.narrow(span, spans.length > 0 || (answer.silences.length > 0 && answer.missing.size === 0) ? 0.9 : 0.5);
  }
}
