import { intersect, type Span, widthOf } from '../../core/span.js';
import { LEAST_CAP } from '../judge/answer.js';
import type { CoverageState } from '../judge/coverage-state.js';
import type { AnswerDigest } from '../judge/digest.js';
import { isStored, type PlannedRequest } from './planned-request.js';
import type { Planner } from './planner.js';
import { IGNORES_DATES, type StopReason } from './stop.js';

export interface RequestFault {
  readonly blocked: boolean;
  readonly reason: string;
  /** The fault may be a passing outage, and need not mean that the source refuses this window. */
  readonly mayPass: boolean;
  /** No other request to this source can succeed in this run. */
  readonly halts: boolean;
  /** The fault says nothing about other windows, so it is no sign of an outage. */
  readonly isIsolated?: boolean;
  /** Why the scan stops, should this fault stop it. By default the source is down or blocks. */
  readonly stop?: StopReason;
}

const MOST_BLOCKS = 3;
/** The source counts as down once this many requests far from the failing windows have failed too. */
const MOST_FAILURES_ELSEWHERE = 2;

/** Decides what follows a request that failed: narrower windows, a gap, or the end of the scan. */
export class FailedRequests {
  readonly #blocked: { id: number; span: Span; lost: readonly Span[]; reason: string }[] = [];

  constructor(
    private readonly state: Readonly<CoverageState>,
    private readonly planner: Readonly<Planner>,
  ) {}

  /**
   * Gives a fault for an answer whose rows lie outside its window, unless the source has shown that it filters by time.
   */
  faultInDigest({ strays, ahead, units, rows, bytes }: AnswerDigest): RequestFault | null {
    const { answers, maxima } = this.state.observations;
    const isAlwaysTheSame =
      answers.length > 0 && answers.every((other) => other.rows === rows && other.bytes === bytes);
    const isMostlyStray = strays >= 3 && strays > units.length && rows >= maxima.rows;
    if (!isMostlyStray && !(isAlwaysTheSame && ahead > 0 && rows >= LEAST_CAP)) return null;
    const halts =
      (isAlwaysTheSame || this.planner.failureHistory.streak.failures >= 2) &&
      !this.state.observations.known.filePerUnit;
    return { blocked: false, reason: IGNORES_DATES.reason, mayPass: false, halts, stop: IGNORES_DATES };
  }

  note(request: PlannedRequest, id: number, fault: RequestFault): void {
    const { failureHistory } = this.planner;
    const { span, standsFor = span } = request;
    const outcome = fault.blocked ? 'blocked' : 'failed';
    if (!fault.isIsolated) failureHistory.failed(span, { ...fault, isElsewhere: request.isElsewhere ?? false });
    if (
      fault.halts ||
      failureHistory.streak.blocks >= MOST_BLOCKS ||
      failureHistory.streak.elsewhere >= MOST_FAILURES_ELSEWHERE
    ) {
      this.planner.stop(
        fault.stop ?? { code: fault.blocked ? 'source_blocked' : 'source_down', outcome, reason: fault.reason },
      );
    }
    const isFinal = fault.blocked || this.planner.stopped !== null || widthOf(span) === 1;
    if (widthOf(span) === 1 && request.purpose !== 'outage') failureHistory.markBad(standsFor);
    if (!isStored(request)) return;
    const lost = isFinal ? intersect([standsFor], this.state.unresolved) : [];
    if (fault.blocked && widthOf(span) > 1) this.#blocked.push({ id, span, lost, reason: fault.reason });
    else if (widthOf(span) > 1) failureHistory.narrow(span);
    this.state.closeFailure(id, lost.length > 0 ? lost : [span], lost.length > 0 ? outcome : 'split', fault.reason);
  }

  /**
   * Asks again for blocked windows, in narrower ones. The source answers others, so it refuses these for their width or
   * for one of their days.
   */
  retryBlocked(): void {
    for (const { id, span, lost, reason } of this.planner.stopped ? [] : this.#blocked.splice(0)) {
      this.state.closeFailure(id, [span], 'split', reason);
      this.state.reopenSpans(lost);
      // This comes after reopening, because a width limit over resolved time is dropped.
      this.planner.failureHistory.narrow(span);
    }
  }
}
