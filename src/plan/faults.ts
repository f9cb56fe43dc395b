import { LEAST_CAP } from '../judge/answer.js';
import type { Docket } from '../judge/docket.js';
import type { Profile } from '../judge/profile.js';
import { intersect, type Span, union, widthOf } from '../model/span.js';
import { isStored, type Order } from './order.js';
import type { Planner } from './planner.js';
import { IGNORES_DATES } from './stop.js';

export interface Fault {
  readonly blocked: boolean;
  readonly reason: string;
  /** It may be an outage, and need not be a refusal. */
  readonly mayPass: boolean;
  readonly halts: boolean;
}

const MOST_BLOCKS = 3;
/** After two smallest windows have failed, which may be neighbours. */
const MOST_FAILURES_ELSEWHERE = 2;

/** What becomes of requests that gave no answer: narrower ones, gaps, or an end to asking. */
export class Faults {
  readonly #blocked: { id: number; span: Span; lost: readonly Span[]; reason: string }[] = [];

  constructor(
    private readonly docket: Docket,
    private readonly planner: Planner,
  ) {}

  /** Rows lie outside the window, and the source has not shown that it filters at all. */
  ofProfile({ strays, ahead, units, rows, bytes }: Profile): Fault | null {
    const { answers, era } = this.docket.dossier;
    const isAlwaysTheSame =
      answers.length > 0 && answers.every((other) => other.rows === rows && other.bytes === bytes);
    const isMostlyStray = strays >= 3 && strays > units.length && rows >= era.rows;
    if (!isMostlyStray && !(isAlwaysTheSame && ahead > 0 && rows >= LEAST_CAP)) return null;
    const halts =
      (isAlwaysTheSame || this.planner.setbacks.streak.failures >= 2) && !this.docket.dossier.terms.filePerUnit;
    return { blocked: false, reason: IGNORES_DATES.reason, mayPass: false, halts };
  }

  note(order: Order, id: number, fault: Fault): void {
    const { setbacks } = this.planner;
    const { span, standsFor = span } = order;
    const outcome = fault.blocked ? 'blocked' : 'failed';
    if (fault.blocked) setbacks.streak.blocks++;
    if (order.isElsewhere) setbacks.streak.elsewhere++;
    setbacks.failed(span, fault.mayPass);
    if (fault.halts || setbacks.streak.blocks >= MOST_BLOCKS || setbacks.streak.elsewhere >= MOST_FAILURES_ELSEWHERE) {
      this.planner.stopped ??=
        fault.reason === IGNORES_DATES.reason
          ? IGNORES_DATES
          : { code: fault.blocked ? 'source_blocked' : 'source_down', outcome, reason: fault.reason };
    }
    const isFinal = fault.blocked || this.planner.stopped !== null || widthOf(span) === 1;
    if (widthOf(span) === 1 && order.purpose !== 'outage') setbacks.markBad(standsFor);
    if (!isStored(order)) return;
    const lost = isFinal ? intersect([standsFor], this.docket.unresolved) : [];
    if (fault.blocked && widthOf(span) > 1) this.#blocked.push({ id, span, lost, reason: fault.reason });
    else if (widthOf(span) > 1) setbacks.narrow(span);
    this.docket.closeFailure(id, lost.length > 0 ? lost : [span], lost.length > 0 ? outcome : 'split', fault.reason);
  }

  /** The source answers other windows, so it refuses these for their width or for one of their days. */
  retryBlocked(): void {
    for (const { id, span, lost, reason } of this.planner.stopped ? [] : this.#blocked.splice(0)) {
      this.docket.closeFailure(id, [span], 'split', reason);
      this.docket.unresolved = union([...this.docket.unresolved, ...lost]);
      // Only now, since a ceiling over settled time is dropped.
      this.planner.setbacks.narrow(span);
    }
  }
}
