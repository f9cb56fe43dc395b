import { sum } from 'd3-array';
import { type Span, subtract, widthOf } from '../../core/span.js';
import type { ObservedAnswer } from '../judge/answer.js';
import type { CoverageState } from '../judge/coverage-state.js';
import type { Side } from '../judge/verdict.js';
import type { EvidenceStep } from './evidence-step.js';
import { FailureHistory } from './failure-history.js';
import { knownUnits } from './known-rows.js';
import { nextTest } from './next-test.js';
import { nextWindow } from './next-window.js';
import { isStored, type PlanFacts, type PlannedRequest, type Purpose } from './planned-request.js';
import { RecentSlice } from './recent-slice.js';
import { recheckRequest } from './recheck.js';
import { NO_BUDGET, type ScanBudget } from './scan-budget.js';
import { MOST_SEARCHES, searchForRow, tryElsewhere } from './search.js';
import type { StopReason } from './stop.js';
import { testsAreDue } from './tests-due.js';
import { nextWidth, tightestLimit } from './width.js';

export interface PlanScope {
  /** The time that may be asked for at all: not the future, nor outside the source's lifetime. */
  readonly bounds: Span;
  /** Units in which earlier runs stored a row. */
  readonly storedUnits: readonly number[];
  /** How many requests may be under way now. */
  readonly concurrency: () => number;
  /** How many rows the answers under way may be expected to hold between them. */
  readonly rowsInMemory: number;
  readonly budget?: ScanBudget;
}

export type PlanMove = PlannedRequest | Exclude<EvidenceStep, { requests: unknown }>;

/** Chooses the next request, and knows which are under way. */
export class Planner {
  readonly failureHistory = new FailureHistory();
  storedUnits: readonly number[];
  stopped: StopReason | null = null;
  readonly budget: ScanBudget;
  readonly #recent = new RecentSlice();
  /** The latest choice was not to cover open time, or not to search on, for the budget's sake. */
  #isSaving = false;
  /** The requests under way, each with the tick at which it was sent. */
  readonly #underWay = new Map<PlannedRequest, number>();
  readonly #queued: PlannedRequest[] = [];
  #tick = 0;
  #answers = 0;
  /** A round of tests goes on until all that had arrived by this tick is settled. */
  #testingUpTo = 0;
  #searches = 0;
  #unreachableUntil = 0;
  #trial = { limit: '', wait: 0, patience: 1 };

  constructor(
    readonly state: Readonly<CoverageState>,
    readonly scope: PlanScope,
  ) {
    this.storedUnits = scope.storedUnits;
    this.budget = scope.budget ?? NO_BUDGET;
  }

  /** The budget has left work undone, so time without a verdict says nothing against the source. */
  get isCutShort(): boolean {
    return this.budget.isSpent || (this.#isSaving && this.state.unresolved.length > 0);
  }

  facts(pending: PlanFacts['pending'] = this.state.pending): PlanFacts {
    const { observations, limits, unreachable, trusted, targets } = this.state;
    return {
      observations,
      limits,
      unreachable,
      trusted,
      targets,
      pending,
      bounds: this.scope.bounds,
      storedUnits: this.storedUnits,
      failureHistory: this.failureHistory,
    };
  }

  /** The next thing to do. Null where there is nothing until a reply is in, or nothing at all. */
  nextMove(): PlanMove | null {
    if (this.budget.isSpent || this.#underWay.size >= this.#mostAtOnce()) return null;
    const move = this.#queued.shift() ?? this.#choose();
    if (move && 'purpose' in move) this.#underWay.set(move, ++this.#tick);
    return move;
  }

  /** Nothing more is asked. The first reason stays. */
  stop(reason: StopReason): void {
    this.stopped ??= reason;
  }

  /** Takes the stored rows of another partition as the rows to test the source with. */
  borrowStoredUnits(units: readonly number[]): void {
    this.storedUnits = units;
  }

  queue(request: PlannedRequest): void {
    this.#queued.push(request);
  }

  isAsking(about: ObservedAnswer, purpose: Purpose): boolean {
    return [...this.#queued, ...this.#underWay.keys()].some(
      (request) => request.about === about && request.purpose === purpose,
    );
  }

  arrived(request: PlannedRequest): { askedAt: number; arrivedAt: number } {
    const askedAt = this.#underWay.get(request) ?? 0;
    this.#underWay.delete(request);
    return { askedAt, arrivedAt: ++this.#tick };
  }

  answered(span: Span): void {
    this.failureHistory.answered(span);
    if (++this.#answers > this.#unreachableUntil) this.state.clearUnreachable();
  }

  /** Gives up testing reach on one side for a while. Rows that are found later may give a better place for the test. */
  markUnreachable(side: Side): void {
    this.state.markUnreachable(side);
    this.#unreachableUntil = 1.5 * this.#answers + 8;
  }

  /** How many requests may be under way: one until two answers have agreed, and one again while requests fail. */
  #mostAtOnce(): number {
    const { answers } = this.state.observations;
    const { failures, blocks } = this.failureHistory.streak;
    const isSettledIn = answers.length >= 6 || answers.some(({ proof, held }) => proof || held > 0);
    if (!isSettledIn || failures + blocks > 0) return 1;
    // Under a cap, a second chain of requests would start in the middle of the open time.
    if (this.state.limits.cap && (this.budget.isLimited || this.budget.newestFirst)) return 1;
    const rows = Math.max(1, ...answers.slice(-3).map((answer) => answer.rows));
    return Math.max(1, Math.min(this.scope.concurrency(), Math.floor(this.scope.rowsInMemory / rows)));
  }

  #choose(): PlanMove | null {
    const { pending, unresolved, limits, observations } = this.state;
    const { streak } = this.failureHistory;
    if (unresolved.length === 0 && streak.blocks === 0) return null;
    const facts = this.facts();
    const underWay = [...this.#underWay.keys()];
    const isTesting = underWay.some(({ purpose }) => purpose !== 'cover');
    const claimed = underWay.filter(isStored).map(({ span }) => span);
    const open = subtract(unresolved, [...claimed, ...[...pending.values()].flat()]);
    const affordable = open.length > 0 ? this.#widestAffordable(open, underWay, facts) : 0;
    this.#isSaving = open.length > 0 && affordable === 0;
    const isLast = affordable === 0 && underWay.length === 0;

    const elsewhere = streak.smallest >= 2 || streak.blocks > 0 ? tryElsewhere(open, facts) : null;
    if (elsewhere || unresolved.length === 0) return elsewhere;
    const [doubt] = limits.doubtful;
    if (doubt) return isTesting ? null : recheckRequest(doubt, this.state);
    if ((observations.maxima.withRows === 0 || observations.hasForgotten) && knownUnits(facts).length === 0) {
      if (isLast) return this.#search(facts);
    } else if (!isTesting && pending.size > 0) {
      const inRound = () => [...pending].filter(([answer]) => answer.arrivedAt <= this.#testingUpTo);
      if (isLast || (inRound().length === 0 && testsAreDue(this.#answers, facts))) this.#testingUpTo = this.#tick;
      if (inRound().length > 0) return this.#test(this.facts(new Map(inRound())));
    }
    if (affordable === 0) return null;
    const next = this.budget.newestFirst ? this.#recent.of(open, facts) : open;
    return this.#cover(next, claimed, !isTesting, affordable, facts);
  }

  #widestAffordable(open: readonly Span[], underWay: readonly PlannedRequest[], facts: PlanFacts): number {
    if (!this.budget.isLimited) return Infinity;
    return this.budget.widestAffordable({
      remaining: sum(open, widthOf),
      widest: Math.min(facts.observations.known.maxWidth, tightestLimit(facts)?.good || Infinity),
      underWay: underWay.map(({ span }) => widthOf(span)),
      pending: [...facts.pending.keys()].map(({ span }) => widthOf(span)),
      hasCap: facts.limits.cap !== null,
    });
  }

  #search(facts: PlanFacts): PlannedRequest | null {
    if (this.#searches >= MOST_SEARCHES || (facts.pending.size === 0 && this.#isSaving)) return null;
    if (this.budget.maySearch()) return searchForRow(this.#searches++, facts);
    this.#isSaving = true;
    return null;
  }

  #test(facts: PlanFacts): PlanMove | null {
    const step = nextTest(facts);
    if (!('requests' in step)) return step;
    this.state.observations.countTest(step.about);
    this.#queued.push(...step.requests);
    return this.#queued.shift() ?? null;
  }

  #cover(
    open: readonly Span[],
    claimed: readonly Span[],
    mayTry: boolean,
    affordable: number,
    facts: PlanFacts,
  ): PlannedRequest | null {
    const limit = tightestLimit(facts);
    const name = JSON.stringify(limit) ?? '';
    if (name !== this.#trial.limit) this.#trial = { limit: name, wait: 0, patience: 1 };
    const trial = this.#trial;
    const remaining = sum(open, widthOf);
    const { width, isTrial, check } = nextWidth(remaining, mayTry && trial.wait <= 0, facts);
    const request = check ?? nextWindow(open, claimed, Math.min(width, affordable), facts);
    if (request) trial.wait--;
    // A trial that teaches nothing is made ever less often.
    if (isTrial && request && widthOf(request.span) > (limit?.good ?? 0)) {
      trial.wait = trial.patience + this.scope.concurrency() - 1;
      trial.patience *= 2;
    }
    return request;
  }
}
