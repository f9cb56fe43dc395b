import { type Span, widthOf } from '../../core/span.js';
import { LEAST_CAP, type ObservedAnswer } from '../judge/answer.js';
import type { CoverageState } from '../judge/coverage-state.js';
import { mayBeCut, proofOf } from '../judge/verdict.js';
import { describeShortfall } from '../judge/wording.js';
import { unitAt } from './planned-request.js';
import type { Planner } from './planner.js';
import { NO_EVIDENCE } from './stop.js';

const MOST_ANSWERS_FOR_A_UNIT = 4;
/** The scan stops once this many windows in a row were replaced with no time resolved in between. */
const MOST_REPLACED_IN_A_ROW = 400;

/** Decides what follows an answer that cannot be proven whole: narrower windows, a divided unit, or a gap. */
export class UnprovenAnswers {
  #replacedInARow = 0;
  #lastUnresolved: readonly Span[] = [];

  constructor(
    private readonly state: Readonly<CoverageState>,
    private readonly planner: Readonly<Planner>,
    private readonly divisible: boolean,
  ) {}

  /** Handles an answer that is expected to cover nothing. */
  dismiss(answer: ObservedAnswer): void {
    const isFullUnit = widthOf(answer.span) === 1 && this.state.isWanted(answer.span) && mayBeCut(answer, this.state);
    if (isFullUnit) this.#truncate(answer);
    else this.replace(answer);
  }

  giveUp(answer: ObservedAnswer): void {
    const proof = proofOf(answer, this.state);
    if (proof?.spans.some((span) => this.state.isWanted(span))) this.state.complete(answer, proof);
    else if (widthOf(answer.span) === 1 && answer.rows >= LEAST_CAP) this.#truncate(answer);
    else this.replace(answer);
  }

  /** The source is empty for a window around this one that has rows. It is narrowed to one unit, which is then a gap. */
  refuteEmpty(answer: ObservedAnswer): void {
    const reason = 'every window that includes it is answered empty, also those with known rows';
    // One false empty answer may be a passing fault, so the unit gets a second try.
    if (widthOf(answer.span) > 1 || this.planner.failureHistory.countDrop(answer.span.start) < 2) this.replace(answer);
    else this.state.close(answer, [answer.span], 'failed', reason);
  }

  #truncate(answer: ObservedAnswer): void {
    const { state, planner } = this;
    const { span } = answer;
    // A source's own "short" can be a passing timeout, or a total that is a moment out of date.
    const mayPass = answer.cut !== null || (answer.total !== null && !state.limits.cap?.steady);
    if (mayPass && planner.failureHistory.countDrop(span.start) < 2) {
      state.dismiss(answer);
      return;
    }
    state.close(answer, [span], 'truncated', describeShortfall(answer));
    if (this.divisible) planner.queue({ span, purpose: 'divide', about: answer });
  }

  /** Has the window asked for again in narrower ones, so that no window is tried for ever. */
  replace(answer: ObservedAnswer): void {
    const { state } = this;
    const { failureHistory } = this.planner;
    const { span } = answer;
    const width = widthOf(span);
    const { cap, spans } = state.limits;
    state.dismiss(answer);
    if (!state.isWanted(span)) return;
    this.#replacedInARow = state.unresolved === this.#lastUnresolved ? this.#replacedInARow + 1 : 0;
    this.#lastUnresolved = state.unresolved;
    if (this.#replacedInARow > MOST_REPLACED_IN_A_ROW) this.planner.stop(NO_EVIDENCE);
    if (width === 1) {
      if (failureHistory.countDrop(span.start) >= MOST_ANSWERS_FOR_A_UNIT)
        state.close(answer, [span], 'failed', 'the answers for it keep disagreeing');
    } else if (cap && mayBeCut(answer, state)) {
      if (cap.keeps !== 'any' && answer.first === answer.last) failureHistory.narrow(unitAt(answer.first));
      failureHistory.narrow(span, cap.keeps === 'any' ? 0.85 : 0.5);
    } else
      failureHistory.narrow(
        span,
        spans.length > 0 || (answer.emptyStretches.length > 0 && answer.missing.size === 0) ? 0.9 : 0.5,
      );
  }
}
