import { max, sum } from 'd3-array';
import type { SourceConfig } from '../../config/dataset.js';
import type { Span } from '../../core/span.js';
import { widthOf } from '../../core/span.js';
import type { OpenWork, ScanBudget } from '../../coverage/plan/scan-budget.js';
import type { RunContext } from '../context.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import type { Stream } from '../stream.js';
import { unitsInDay } from '../stream.js';
import { leastPerAnswer, TESTS } from './least-cost.js';
import type { Claim } from './spending.js';

/** Under a cap, the proof also takes a look inside a cut answer and one at whether the cap is steady. */
const TESTS_UNDER_CAP = TESTS + 1;
/** The requests that a day is taken to need before any answer has shown it. Too many cost a few narrow windows. */
const FIRST_REQUESTS_PER_DAY = 1;

/** One scan's part of the budget. It sizes windows to what is left, and keeps back the requests for their proof. */
export class Ration implements ScanBudget, Claim {
  readonly source: SourceConfig;
  readonly newestFirst: boolean;
  readonly isLimited: boolean;
  isSpent = false;
  planned: number;
  reserved = TESTS;
  #hasAsked = false;
  /** The scan has stopped covering, to prove what it has. */
  #isClosing = false;
  #leftAtStart = 0;
  readonly #day: number;

  /** `targets` and `widest` count grid units. */
  constructor(
    private readonly run: RunContext,
    { source }: Stream,
    targets: readonly Span[],
    widest: number,
  ) {
    this.source = source;
    this.newestFirst = run.spending.newestFirst;
    this.isLimited = run.budget.left(source) < Infinity;
    this.#day = unitsInDay(source);
    this.planned = this.#costOfAll(sum(targets, widthOf), widest);
  }

  /** The least that is worth starting with: a window and its proof. Nothing is once another scan has been cut short. */
  least(): number {
    const { reached, isSettling } = this.run.spending;
    if (reached.has(this.source)) return Infinity;
    // Settling uses all that is left: it comes last, and stored rows often prove its answers without a test.
    return (isSettling ? 1 : 1 + TESTS) * leastPerAnswer(this.source);
  }

  widestAffordable({ remaining, widest, underWay, pending, hasCap }: OpenWork): number {
    if (!this.isLimited) return Infinity;
    const left = this.run.spending.leftFor(this);
    this.#leftAtStart ||= left;
    const committed = sum(underWay, (each) => this.#cost(each));
    const all = this.#costOfAll(remaining, widest);
    const width = Math.min(remaining, widest, 2 * all + committed <= left ? Infinity : this.#thriftyWidth());
    const tests = hasCap ? TESTS_UNDER_CAP : TESTS;
    // Two halves take as many pages as the window that they test, and one more.
    const proof =
      (tests - 1) * this.#cost(max([width, ...underWay, ...pending]) ?? width) + leastPerAnswer(this.source);
    const needed = committed + this.#cost(width) + proof;
    // What a proof has left over is used only if the next proof will be a small part of it.
    const mayCover = !this.#hasAsked || left >= (this.#isClosing ? 2 * needed : needed);
    this.#isClosing = !mayCover;
    this.#hasAsked = true;
    this.reserved = mayCover ? needed : committed + proof;
    this.planned = mayCover ? committed + all : Infinity;
    return mayCover ? width : 0;
  }

  maySearch(): boolean {
    return this.run.spending.leftFor(this) > TESTS * leastPerAnswer(this.source);
  }

  release(isCutShort: boolean): void {
    const { spending } = this.run;
    if (isCutShort && !spending.reached.has(this.source)) spending.noteReached(this.source);
    spending.release(this);
  }

  /** Learns from an answer how many requests a day of this source takes. */
  noteAnswer({ window, checkReason }: FetchTask, { digest, failure, detailPages }: StoredAnswer): void {
    if (!window || checkReason || failure) return;
    const pages = digest.pageSizes.filter((rows) => rows > 0).length + detailPages;
    // The last page is half full on average. A single page shows only that a day takes no more than this.
    const rate = (Math.max(1, pages) - 0.5) / (widthOf(window) / this.#day);
    this.#learn(pages > 1 ? rate : Math.min(this.#rate, Math.max(rate, pages === 0 ? this.#rate / 4 : 0)));
  }

  /** The budget ended after `requests` of a window. The next run must ask for less, or it would end the same way. */
  noteCutOff({ window }: FetchTask, requests: number): void {
    if (window && requests > 1) this.#learn(Math.max(this.#rate, (2 * requests * this.#day) / widthOf(window)));
  }

  get #hasPages(): boolean {
    return Boolean(this.source.pagination || this.source.detail || this.source.fetch);
  }

  get #rate(): number {
    return this.#hasPages ? (this.run.habits.get(this.source.name)?.requestsPerDay ?? FIRST_REQUESTS_PER_DAY) : 0;
  }

  #learn(requestsPerDay: number): void {
    const habits = this.run.habits.get(this.source.name);
    if (habits && this.isLimited && this.#hasPages) habits.requestsPerDay = requestsPerDay;
  }

  #cost(width: number): number {
    return leastPerAnswer(this.source) + Math.max(0, Math.ceil((this.#rate * width) / this.#day) - 1);
  }

  #costOfAll(remaining: number, widest: number): number {
    return (Math.ceil(remaining / widest) + TESTS) * this.#cost(Math.min(remaining, widest));
  }

  /** Each window wastes part of its last page, and a proof repeats a window or two. The root balances the two. */
  #thriftyWidth(): number {
    const pages = Math.max(1, Math.round(Math.sqrt((this.#leftAtStart * leastPerAnswer(this.source)) / 2)));
    return Math.max(1, Math.floor(((pages - 0.2) / this.#rate) * this.#day));
  }
}
