import { sum } from 'd3-array';
import { intersect, type Span, subtract, widthOf } from '../../core/span.js';
import { hasRows, missingCount, type ObservedAnswer } from '../judge/answer.js';
import { FEW_MISSING } from '../judge/compare-answers.js';
import { CoverageState } from '../judge/coverage-state.js';
import { type AnswerDigest, rowsIn } from '../judge/digest.js';
import type { KnownLimits } from '../judge/new-answer.js';
import { proofOf } from '../judge/verdict.js';
import { FailedRequests, type RequestFault } from './failed-requests.js';
import { isStored, type PlannedRequest } from './planned-request.js';
import { Planner, type PlanScope } from './planner.js';
import { concludeHalves, concludeRecheck, showsRowGone } from './recheck.js';
import { blankSource, IGNORES_DATES, NO_RECORDS, type StopReason } from './stop.js';
import { UnprovenAnswers } from './unproven-answers.js';

export interface RangeScanOptions extends KnownLimits, PlanScope {
  readonly targets: readonly Span[];
  /** `window.split_by` is set. */
  readonly divisible: boolean;
}

/** What came of a request. `id` is the answer's id in the ledger. */
export type ScanReply = { readonly id: number } & (
  | { readonly digest: AnswerDigest }
  | { readonly fault: RequestFault }
);

const MOST_EMPTY_KNOWN_UNITS = 3;

/**
 * Plans and judges the requests that cover some time of an archive. It sends nothing and stores nothing: its caller
 * takes requests from `next`, brings replies to `report`, and is done when neither is left.
 */
export class RangeScan {
  readonly state: Readonly<CoverageState>;
  readonly planner: Readonly<Planner>;
  /** Rows in stored answers, each counted once. */
  rowsSeen = 0;
  readonly #failedRequests: FailedRequests;
  readonly #unproven: UnprovenAnswers;
  #emptyKnownUnits = 0;
  readonly #halves = new Map<ObservedAnswer, (ObservedAnswer | null)[]>();

  constructor(readonly options: RangeScanOptions) {
    this.state = new CoverageState(options, options.targets);
    this.planner = new Planner(this.state, options);
    this.#failedRequests = new FailedRequests(this.state, this.planner);
    this.#unproven = new UnprovenAnswers(this.state, this.planner, options.divisible);
  }

  get stopped(): StopReason | null {
    return this.planner.stopped;
  }

  /** The share of the target time that is resolved, or that a pending answer is expected to cover. */
  get shareAsked(): number {
    const { targets, unresolved, pending } = this.state;
    return 1 - sum(subtract(unresolved, [...pending.values()].flat()), widthOf) / sum(targets, widthOf);
  }

  next(): PlannedRequest | null {
    while (!this.stopped) {
      const move = this.planner.nextMove();
      if (move === null || 'purpose' in move) return move;
      if ('giveUp' in move) this.#unproven.giveUp(move.giveUp);
      else if ('newLimitPeriod' in move) this.state.observations.startLimitPeriod(move.newLimitPeriod);
      else if ('confirmEmpty' in move) this.state.observations.confirmEmpty(move.confirmEmpty);
      else if ('refuteEmpty' in move) this.#unproven.refuteEmpty(move.refuteEmpty);
      else if ('unreachable' in move) this.planner.markUnreachable(move.unreachable);
      else this.state.observations.noteHalves(move.takeAsWhole, { span: move.takeAsWhole.span, parts: [] });
      this.#review();
    }
    return null;
  }

  /** `borrowed` marks the answer of another partition. */
  report(request: PlannedRequest, reply: ScanReply, borrowed = false): void {
    const times = this.planner.arrived(request);
    const { state } = this;
    const fault = 'fault' in reply ? reply.fault : this.#failedRequests.faultInDigest(reply.digest);
    let answer: ObservedAnswer | null = null;
    if (fault) this.#failedRequests.note(request, reply.id, fault);
    else if ('digest' in reply) {
      this.planner.answered(request.span);
      this.#failedRequests.retryBlocked();
      const divided = request.purpose === 'divide';
      const added = state.observations.add({
        expects: request.expects,
        ...reply,
        ...times,
        span: request.span,
        borrowed,
        divided,
      });
      answer = added.answer;
      const covers = isStored(request) && !borrowed;
      if (covers) this.rowsSeen += added.fresh;
      if (covers && !divided) state.addPending(answer);
      if (hasRows(answer) && state.observations.edges.first && state.observations.edges.last) this.#emptyKnownUnits = 0;
    }
    this.#followUp(request, answer);
    this.#review();
    if (answer && request.purpose === 'reach') this.#noteHiddenRow(request, answer);
    state.observations.forgetOldAnswers((each) => state.pending.has(each));
  }

  /**
   * True where nothing more can be asked and yet answers are pending. They are then all empty, and no row is known to
   * test the source with.
   */
  get lacksRows(): boolean {
    return !this.stopped && !this.planner.budget.isSpent && this.state.pending.size > 0;
  }

  /** Ends the scan. Time that never got its evidence becomes a gap. */
  finish(): void {
    const { state } = this;
    const isCutShort = this.planner.isCutShort && !this.stopped;
    this.planner.budget.release(isCutShort);
    if (this.lacksRows && !isCutShort)
      this.planner.stop(this.#emptyKnownUnits > 0 ? blankSource(state.observations) : NO_RECORDS);
    // All evidence assumes that the source answers what it is asked.
    const isVoid = this.stopped === IGNORES_DATES;
    if (isVoid) state.reopenAll();
    for (const answer of isVoid ? [] : state.pending.keys()) {
      const proof = proofOf(answer, state);
      if (proof) state.complete(answer, proof);
    }
    // Answers whose evidence the budget did not reach stay pending.
    for (const answer of isCutShort ? [] : state.pending.keys()) {
      const open = intersect([answer.span], state.unresolved);
      if (open.length === 0 || !this.stopped) state.dismiss(answer);
      else state.close(answer, open, this.stopped.outcome, this.stopped.reason);
    }
  }

  #followUp(request: PlannedRequest, answer: ObservedAnswer | null): void {
    const { state } = this;
    const { purpose, about } = request;
    if (answer && purpose === 'known_row') {
      if (showsRowGone(request, answer, state)) {
        state.observations.forgetUnit(request.span.start, answer.askedAt);
        // Rows that only an earlier run saw may have passed the source's retention.
        const { maxima, answers } = state.observations;
        const wasServed = maxima.withRows === 0 || answers.some((other) => rowsIn(other, request.span) > 0);
        if (!hasRows(answer) && wasServed && ++this.#emptyKnownUnits >= MOST_EMPTY_KNOWN_UNITS)
          this.planner.stop(blankSource(state.observations));
        return;
      }
      state.observations.setRecheck(answer, 'confirmed');
    }
    if (answer && request.repeats && answer.rows < request.repeats.rows && missingCount(answer) >= FEW_MISSING)
      state.observations.startLimitPeriod(answer);
    if (!about || purpose === 'empty_window') return;
    if (purpose === 'halves') this.#gatherHalf(about, answer);
    else if (purpose === 'copies') {
      if (answer) state.observations.noteCopies(about, answer);
    } else if (purpose === 'spot') state.observations.noteSpotChecked();
    else if (purpose === 'wider') state.observations.noteWidened(about);
    else if (purpose === 'interior') {
      if (answer?.missing.size === 0) state.observations.noteInteriorChecked();
    } else if (purpose === 'divide') this.#concludeDivision(about, answer);
    else if (state.limits.doubtful.includes(about)) concludeRecheck(about, request, answer, state);
    else if (purpose === 'again' && answer && state.pending.has(about)) {
      state.observations.inheritTests(answer, about);
      state.dismiss(about);
    }
  }

  #gatherHalf(whole: ObservedAnswer, half: ObservedAnswer | null): void {
    const parts = [...(this.#halves.get(whole) ?? []), half];
    this.#halves.set(whole, parts);
    if (this.planner.isAsking(whole, 'halves')) return;
    this.#halves.delete(whole);
    if (!concludeHalves(whole, parts, this.state) && whole.missing.size === 0 && this.state.pending.has(whole))
      this.#unproven.replace(whole);
  }

  #concludeDivision(cut: ObservedAnswer, parts: ObservedAnswer | null): void {
    if (!parts) return;
    const { state } = this;
    const isShort = parts.saidShort !== null || parts.missing.size > 0 || parts.distinct < (cut.total ?? 0);
    if (isShort)
      state.close(parts, [parts.span], 'truncated', parts.saidShort ?? 'the values of window.split_by leave rows out');
    else state.complete(parts, { spans: [parts.span], size: 'split_by' });
    state.dismiss(cut);
  }

  /** Notes a test of reach that the cap cut before its known row. Reach cannot be shown there. */
  #noteHiddenRow({ side, expects, span }: PlannedRequest, test: ObservedAnswer): void {
    const { state } = this;
    if (!side || expects === undefined || !test.missing.has(expects) || !state.limits.cap?.cuts.includes(test)) return;
    const isSurelyCap = new Set(state.limits.cap.cuts.map((cut) => cut.span.start)).size > 1;
    if (isSurelyCap && state.limits.spans.every(({ kind }) => kind !== side))
      state.trustEmptyAnswers({ side, width: widthOf(span), before: test.askedAt });
    this.planner.markUnreachable(side);
    this.#review();
  }

  #review(): void {
    const { state, planner } = this;
    for (const answer of state.review((each) => planner.isAsking(each, 'halves'))) this.#unproven.dismiss(answer);
    planner.failureHistory.keepWidthLimitsOver(state.unresolved);
  }
}
