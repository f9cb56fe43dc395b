import type { Answer } from '../judge/answer.js';
import type { Docket } from '../judge/docket.js';
import type { Side } from '../judge/verdict.js';
import { type Span, subtract, widthOf } from '../model/span.js';
import { inquire } from './inquiry.js';
import { knownUnits } from './known-rows.js';
import { nextTest } from './next-test.js';
import { nextWindow } from './next-window.js';
import { isStored, type Order, type Purpose, type Situation } from './order.js';
import { MOST_SEARCHES, searchForRow, tryElsewhere } from './search.js';
import { Setbacks } from './setbacks.js';
import type { Step } from './step.js';
import type { Stop } from './stop.js';
import { testsAreDue } from './tests-due.js';
import { nextWidth, tightestLimit } from './width.js';

export interface Scope {
  /** Where a request may go at all: not into the future, nor outside the source's life. */
  readonly bounds: Span;
  /** Units in which earlier runs stored a row. */
  readonly hints: readonly number[];
  /** How many requests may be under way now. */
  readonly concurrency: () => number;
  /** How many rows the answers under way may be expected to hold between them. */
  readonly rowsInHand: number;
}

export type Move = Order | Exclude<Step, { orders: unknown }>;

/** Chooses the next request, and knows which are under way. */
export class Planner {
  readonly setbacks = new Setbacks();
  hints: readonly number[];
  stopped: Stop | null = null;
  /** Each with the tick at which it was sent. */
  readonly #underWay = new Map<Order, number>();
  readonly #queued: Order[] = [];
  #tick = 0;
  #answers = 0;
  /** A round of tests goes on until all that had arrived by this tick is settled. */
  #testingUpTo = 0;
  #searches = 0;
  #unreachableUntil = 0;
  #trial = { limit: '', wait: 0, patience: 1 };

  constructor(
    readonly docket: Docket,
    readonly scope: Scope,
  ) {
    this.hints = scope.hints;
  }

  situation(pending: Situation['pending'] = this.docket.pending): Situation {
    const { dossier, limits, unreachable, trusted, targets } = this.docket;
    return {
      dossier,
      limits,
      unreachable,
      trusted,
      targets,
      pending,
      bounds: this.scope.bounds,
      hints: this.hints,
      setbacks: this.setbacks,
    };
  }

  /** Null where there is nothing to ask until a reply is in, or nothing at all. */
  nextMove(): Move | null {
    if (this.#underWay.size >= this.#mostAtOnce()) return null;
    const move = this.#queued.shift() ?? this.#choose();
    if (move && 'purpose' in move) this.#underWay.set(move, ++this.#tick);
    return move;
  }

  queue(order: Order): void {
    this.#queued.push(order);
  }

  isAsking(about: Answer, purpose: Purpose): boolean {
    return [...this.#queued, ...this.#underWay.keys()].some(
      (order) => order.about === about && order.purpose === purpose,
    );
  }

  arrived(order: Order): { askedAt: number; arrivedAt: number } {
    const askedAt = this.#underWay.get(order) ?? 0;
    this.#underWay.delete(order);
    return { askedAt, arrivedAt: ++this.#tick };
  }

  answered(span: Span): void {
    this.setbacks.answered(span);
    if (++this.#answers > this.#unreachableUntil) this.docket.unreachable = { forward: false, backward: false };
  }

  /** For a while only: rows found later may give a better place for the test. */
  markUnreachable(side: Side): void {
    this.docket.unreachable = { ...this.docket.unreachable, [side]: true };
    this.#unreachableUntil = 1.5 * this.#answers + 8;
  }

  /** One at a time until two answers have agreed, and again while requests fail. */
  #mostAtOnce(): number {
    const { answers } = this.docket.dossier;
    const { failures, blocks } = this.setbacks.streak;
    const isSettledIn = answers.length >= 6 || answers.some(({ proof, held }) => proof || held > 0);
    if (!isSettledIn || failures + blocks > 0) return 1;
    const rows = Math.max(1, ...answers.slice(-3).map((answer) => answer.rows));
    return Math.max(1, Math.min(this.scope.concurrency(), Math.floor(this.scope.rowsInHand / rows)));
  }

  #choose(): Move | null {
    const { pending, unresolved, limits, dossier } = this.docket;
    const { streak } = this.setbacks;
    if (unresolved.length === 0 && streak.blocks === 0) return null;
    const situation = this.situation();
    const underWay = [...this.#underWay.keys()];
    const isTesting = underWay.some(({ purpose }) => purpose !== 'cover');
    const claimed = underWay.filter(isStored).map(({ span }) => span);
    const open = subtract(unresolved, [...claimed, ...[...pending.values()].flat()]);
    const isLast = open.length === 0 && underWay.length === 0;

    const elsewhere = streak.smallest >= 2 || streak.blocks > 0 ? tryElsewhere(open, situation) : null;
    if (elsewhere || unresolved.length === 0) return elsewhere;
    const [doubt] = limits.doubts;
    if (doubt) return isTesting ? null : inquire(doubt, this.docket);
    if ((dossier.era.withRows === 0 || dossier.hasForgotten) && knownUnits(situation).length === 0) {
      if (isLast) return this.#searches < MOST_SEARCHES ? searchForRow(this.#searches++, situation) : null;
    } else if (!isTesting && pending.size > 0) {
      const inRound = () => [...pending].filter(([answer]) => answer.arrivedAt <= this.#testingUpTo);
      if (isLast || (inRound().length === 0 && testsAreDue(this.#answers, situation))) this.#testingUpTo = this.#tick;
      if (inRound().length > 0) return this.#test(this.situation(new Map(inRound())));
    }
    return open.length > 0 ? this.#cover(open, claimed, !isTesting, situation) : null;
  }

  #test(situation: Situation): Move | null {
    const step = nextTest(situation);
    if (!('orders' in step)) return step;
    step.about.tests++;
    this.#queued.push(...step.orders);
    return this.#queued.shift() ?? null;
  }

  #cover(open: readonly Span[], claimed: readonly Span[], mayTry: boolean, situation: Situation): Order | null {
    const limit = tightestLimit(situation);
    const name = JSON.stringify(limit) ?? '';
    if (name !== this.#trial.limit) this.#trial = { limit: name, wait: 0, patience: 1 };
    const trial = this.#trial;
    const remaining = open.reduce((sum, span) => sum + widthOf(span), 0);
    const { width, isTrial, check } = nextWidth(remaining, mayTry && trial.wait <= 0, situation);
    const order = check ?? nextWindow(open, claimed, width, situation);
    if (order) trial.wait--;
    // A trial that teaches nothing is made ever less often.
    if (isTrial && order && widthOf(order.span) > (limit?.good ?? 0)) {
      trial.wait = trial.patience + this.scope.concurrency() - 1;
      trial.patience *= 2;
    }
    return order;
  }
}
