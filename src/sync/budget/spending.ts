import { sum } from 'd3-array';
import type { SourceConfig } from '../../config/dataset.js';
import { BudgetSpent, type ReachedLimit } from '../../core/budget-spent.js';
import type { Verdict } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { isFailure } from '../../coverage/coverage.js';
import type { Budget } from '../../source/http/budget.js';
import type { StoredAnswer } from '../fetch-task.js';
import type { Stream } from '../stream.js';

/** The requests that one scan has set aside. */
export interface Claim {
  readonly source: SourceConfig;
  /** For all its work. Another scan starts beside it only if there is enough for both. */
  readonly planned: number;
  /** For its requests under way and the proof of its answers. No other scan uses these. */
  readonly reserved: number;
  /** The least that is worth starting with. */
  least(): number;
}

const isFeed = ({ hasWindows, coversTime }: SourceConfig) => coversTime && !hasWindows;

/** Shares a budget among the scans of one run, and knows whether it has cut the run short. */
export class Spending {
  /** By source, the limit that left some of its work undone. */
  readonly reached = new Map<SourceConfig, ReachedLimit>();
  /** Whether any time was resolved, or any detail page stored. */
  hasProgress = false;
  /** The run has fetched what it planned, and only asks again to be sure of changes. */
  isSettling = false;
  /** The run began with all that its limits ever allow. */
  hadWholeBudget = false;
  /** By source, the requests that its latest answer took. */
  readonly #answerCosts = new Map<SourceConfig, number>();
  readonly #followUps = new Map<Stream, Span[]>();
  #sentByWorkers = 0;
  readonly #claims = new Set<Claim>();
  readonly #running = new Set<Claim>();
  readonly #waiting: (() => void)[] = [];

  constructor(
    private readonly budget: Budget,
    readonly newestFirst: boolean,
  ) {}

  /** For a scan that has no ration, and as a rule one answer. Until one has shown how many pages it has, it runs alone. */
  claimForAnswer(source: SourceConfig): Claim {
    const cost = () => this.#answerCosts.get(source);
    const least = () => (source.isReadToEnd && !source.hasWindows ? (cost() ?? 1) : 1);
    const planned = () => cost() ?? (source.pagination || source.detail || source.fetch ? Infinity : 1);
    return {
      source,
      least,
      reserved: cost() ?? 1,
      get planned() {
        return planned();
      },
    };
  }

  /** What is left once the other scans have what they set aside. */
  leftFor(claim: Claim, kind: 'planned' | 'reserved' = 'reserved'): number {
    const others = sum(this.#claims, (other) =>
      other === claim ? 0 : this.#running.has(other) ? other[kind] : other.reserved,
    );
    return this.budget.left(claim.source) - others;
  }

  /**
   * Lets a scan start: at once if all its work fits beside the others, or else alone. Throws a `BudgetSpent` if less
   * than its least is left then. Scans that each stop halfway would each pay for their proof again in the next run.
   */
  async admit(claim: Claim): Promise<void> {
    const { budget } = this;
    const { source } = claim;
    if (budget.left(source) === Infinity) return;
    this.hadWholeBudget ||= budget.isWhole(source);
    if (!this.#claims.has(claim)) {
      while (this.#running.size > 0 && this.leftFor(claim, 'planned') < claim.planned)
        await new Promise<void>((wake) => this.#waiting.push(wake));
      // A whole budget is always tried, since no later run would have more.
      if (this.leftFor(claim) < claim.least() && !budget.isWhole(source))
        throw new BudgetSpent(budget.nearestLimit(source));
    }
    this.#claims.add(claim);
    this.#running.add(claim);
  }

  /** The scan has nothing to ask for now. It keeps its reserve. */
  pause(claim: Claim): void {
    this.#running.delete(claim);
    for (const wake of this.#waiting.splice(0)) wake();
  }

  release(claim: Claim): void {
    this.#claims.delete(claim);
    this.pause(claim);
  }

  /** Frees what scans have set aside that were given up without an end. */
  releaseAll(): void {
    for (const claim of this.#claims) this.release(claim);
  }

  noteAnswer(source: SourceConfig, { digest, detailPages, arrived }: StoredAnswer): void {
    if (isFeed(source)) this.hasProgress ||= arrived > 0;
    this.#answerCosts.set(source, Math.max(1, digest.pageSizes.length) + detailPages + Number(Boolean(source.count)));
  }

  noteVerdicts(source: SourceConfig, verdicts: readonly Verdict[]): void {
    // Every reading of a feed covers its top again, which brings its gaps no nearer.
    if (isFeed(source)) return;
    // The next run asks again for a change that stays open, so those answers alone are no progress.
    if (this.isSettling) return;
    this.hasProgress ||= verdicts.some(({ findings }) =>
      findings.some(({ outcome }) => outcome === 'complete' || isFailure(outcome)),
    );
  }

  /** The run asks for more time than it planned, since it found late or changed records next to it. */
  noteFollowUp(stream: Stream, spans: readonly Span[]): void {
    this.#followUps.set(stream, [...this.followUpsOf(stream), ...spans]);
  }

  followUpsOf(stream: Stream): readonly Span[] {
    return this.#followUps.get(stream) ?? [];
  }

  /** `total` counts all that workers have sent for this run. */
  noteSentByWorkers(source: SourceConfig, total: number): void {
    this.budget.addSent(source, total - this.#sentByWorkers);
    this.#sentByWorkers = total;
  }

  noteReached(source: SourceConfig, reached = this.budget.nearestLimit(source)): void {
    this.reached.set(source, reached);
  }
}
