import { overlaps, type Span, union, widthOf } from '../../core/span.js';
import type { SpanLimit } from '../judge/limits.js';

interface WidthLimit {
  readonly span: Span;
  readonly width: number;
}

/** Windows that failed or led nowhere, and what follows for the next ones. */
export class FailureHistory {
  /** Smallest windows that failed, merged. */
  bad: Span[] = [];
  widestAnswered = 0;
  /**
   * Failures since the last success: all of them, those of smallest windows, those far from earlier failures, and
   * blocks.
   */
  streak = { failures: 0, smallest: 0, elsewhere: 0, blocks: 0 };
  answersSinceFailure = 0;
  #widthLimits: WidthLimit[] = [];
  #failures: { readonly span: Span; readonly mayPass: boolean; widestSince: number }[] = [];
  readonly #dropped = new Map<number, number>();

  answered(span: Span): void {
    this.widestAnswered = Math.max(this.widestAnswered, widthOf(span));
    this.streak = { failures: 0, smallest: 0, elsewhere: 0, blocks: 0 };
    this.answersSinceFailure++;
    for (const failure of this.#failures) failure.widestSince = Math.max(failure.widestSince, widthOf(span));
  }

  failed(span: Span, { mayPass = false, blocked = false, isElsewhere = false } = {}): void {
    this.streak.failures++;
    if (blocked) this.streak.blocks++;
    if (isElsewhere) this.streak.elsewhere++;
    this.answersSinceFailure = 0;
    if (widthOf(span) === 1) this.streak.smallest++;
    else this.#failures = [...this.#failures.slice(-200), { span, mayPass, widestSince: 0 }];
  }

  markBad(span: Span): void {
    this.bad = union([...this.bad, span]);
  }

  /** Makes every later window that touches the span narrower than it. This is why every scan ends. */
  narrow(span: Span, share = 0.5): void {
    const width = widthOf(span);
    // From half a year down to a second is 24 halvings, too many for a source that is simply down.
    const narrower = Math.ceil(width * (this.streak.failures > 4 && width > 256 ? 1 / 16 : share));
    this.#widthLimits.push({ span, width: Math.max(1, Math.min(width - 1, narrower)) });
  }

  /** Counts the answers for this unit alone that led nowhere. */
  countDrop(unit: number): number {
    const drops = (this.#dropped.get(unit) ?? 0) + 1;
    this.#dropped.set(unit, drops);
    return drops;
  }

  keepWidthLimitsOver(unresolved: readonly Span[]): void {
    this.#widthLimits = this.#widthLimits.filter(({ span }) => unresolved.some((open) => overlaps(open, span)));
  }

  /** The widest window from `edge` that the width limits allow. */
  widthAllowed(edge: number, forward: boolean): number {
    return this.#widthLimits.reduce((allowed, { span, width }) => {
      const [near, far] = forward ? [span.start - edge, span.end - edge] : [edge - span.end, edge - span.start];
      return far <= 0 ? allowed : Math.min(allowed, Math.max(near, width));
    }, Infinity);
  }

  /** Whether a request for the span would probably fail. */
  isRisky(span: Span): boolean {
    const failed = [
      ...this.bad,
      ...this.#failures.map((failure) => failure.span).filter((other) => widthOf(other) <= widthOf(span)),
    ];
    return failed.some((other) => overlaps(other, span) && (this.bad.includes(other) || !this.#holdsBad(other)));
  }

  /**
   * A failure that holds no bad day, and that no answer as wide has followed, points to a limit: by itself if nothing as
   * wide was ever answered, and otherwise together with one in another place.
   */
  spanLimit(): (SpanLimit & { readonly failures: number; readonly mayPass: boolean }) | null {
    const standing = this.#failures.filter(
      ({ span, widestSince }) => widthOf(span) > widestSince && !this.#holdsBad(span),
    );
    const tooWide = standing.filter(
      ({ span }) =>
        widthOf(span) > this.widestAnswered ||
        standing.some((other) => widthOf(other.span) <= widthOf(span) && !overlaps(other.span, span)),
    );
    if (tooWide.length === 0) return null;
    const bad = Math.min(...tooWide.map(({ span }) => widthOf(span)));
    const narrowest = tooWide.filter(({ span }) => widthOf(span) === bad);
    const since = Math.max(...standing.map(({ widestSince }) => (widestSince < bad ? widestSince : 0)));
    const good = bad > this.widestAnswered ? this.widestAnswered : since;
    return { kind: 'fails', good, bad, failures: narrowest.length, mayPass: narrowest.every(({ mayPass }) => mayPass) };
  }

  #holdsBad(span: Span): boolean {
    return this.bad.some((bad) => overlaps(bad, span));
  }
}
