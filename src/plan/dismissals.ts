import { type Answer, LEAST_CAP } from '../judge/answer.js';
import type { Docket } from '../judge/docket.js';
import { mayBeCut, proofOf } from '../judge/verdict.js';
import { describeShortfall } from '../judge/wording.js';
import { type Span, widthOf } from '../model/span.js';
import { unitAt } from './order.js';
import type { Planner } from './planner.js';
import { NO_EVIDENCE } from './stop.js';

const MOST_ANSWERS_FOR_A_UNIT = 4;
/** Windows replaced with no time settled in between. */
const MOST_IN_VAIN = 400;

/** What becomes of answers that cannot be shown whole. */
export class Dismissals {
  #setbacksInARow = 0;
  #lastUnresolved: readonly Span[] = [];

  constructor(
    private readonly docket: Docket,
    private readonly planner: Planner,
    private readonly divisible: boolean,
  ) {}

  /** For an answer that promises nothing. */
  dismiss(answer: Answer): void {
    const isFullUnit = widthOf(answer.span) === 1 && this.docket.isWanted(answer.span) && mayBeCut(answer, this.docket);
    if (isFullUnit) this.#truncate(answer);
    else this.replace(answer);
  }

  giveUp(answer: Answer): void {
    const proof = proofOf(answer, this.docket);
    if (proof?.spans.some((span) => this.docket.isWanted(span))) this.docket.complete(answer, proof);
    else if (widthOf(answer.span) === 1 && answer.rows >= LEAST_CAP) this.#truncate(answer);
    else this.replace(answer);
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
    if (this.divisible) planner.queue({ span, purpose: 'divide', about: answer });
  }

  /** What is asked in its place is narrower, so that no window is tried for ever. */
  replace(answer: Answer): void {
    const { docket } = this;
    const { setbacks } = this.planner;
    const { span } = answer;
    const width = widthOf(span);
    const { cap, spans } = docket.limits;
    docket.dismiss(answer);
    if (!docket.isWanted(span)) return;
    this.#setbacksInARow = docket.unresolved === this.#lastUnresolved ? this.#setbacksInARow + 1 : 0;
    this.#lastUnresolved = docket.unresolved;
    if (this.#setbacksInARow > MOST_IN_VAIN) this.planner.stopped ??= NO_EVIDENCE;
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
