import { isDeepStrictEqual } from 'node:util';
import { greatest, group } from 'd3-array';
import type { SourceConfig } from '../../config/dataset.js';
import type { Learned } from '../../core/ledger.js';
import type { RunContext } from '../context.js';

/** The last scan, and one in so many, plans without what this run has learned, so that a few odd partitions are outvoted. */
const EVERY_NTH_AFRESH = 8;

/**
 * What the scans of one source learn about its limits. A limit of one partition would slow all others, so it counts as
 * the source's only if most of the scans that could find it did, and the latest of them too.
 */
export class SourceLimits {
  /** What the scans have found that planned with the stored limits. */
  readonly #found: Learned[] = [];
  #scans = 0;
  #agreed: Learned;

  private constructor(
    private readonly run: RunContext,
    private readonly source: SourceConfig,
    readonly stored: Learned,
  ) {
    this.#agreed = stored;
  }

  static async recall(run: RunContext, source: SourceConfig): Promise<SourceLimits> {
    return new SourceLimits(run, source, (await run.store.sourceState(source)).learned);
  }

  /** The limits that the next scan is to plan with. */
  forScan(): Learned {
    const isAfresh = ++this.#scans % EVERY_NTH_AFRESH === 0 || this.#scans === this.source.partitions.length;
    return isAfresh ? this.stored : this.#agreed;
  }

  /** A scan that planned with `before` has ended with `after`. */
  report(before: Learned, after: Learned): void {
    const canDiffer = before === this.stored || !isDeepStrictEqual(before, after);
    if (!canDiffer) return;
    // The latest scans are enough for a vote, and keep it quick.
    if (this.#found.push(after) > 64) this.#found.shift();
    const alike = group(this.#found, ({ rowCap, byteCap, maxSpan, totalExcess }) =>
      [rowCap, byteCap !== undefined, maxSpan !== undefined, totalExcess].join(),
    );
    const most = greatest(alike.values(), ({ length }) => length) as Learned[];
    const isAgreed = most.length > this.#found.length / 2 && most.length >= Math.min(2, this.source.partitions.length);
    const latest = most.at(-1) as Learned;
    this.#agreed = isAgreed && latest === after && !isDeepStrictEqual(latest, this.stored) ? latest : this.stored;
  }

  async remember(): Promise<void> {
    if (JSON.stringify(this.#agreed) !== JSON.stringify(this.stored))
      await this.run.store.remember(this.source, this.#agreed);
  }
}
