import { type Finding, type Judgement, provenBy } from '../core/ledger.js';
import { keptRowsOf, type Row } from '../core/row.js';
import { intersect, type Span, subtract } from '../core/span.js';
import { endsLikeLimit, type Listing } from './catalogue.js';
import { frontierOf } from './feed-frontier.js';
import { FeedOrder } from './feed-order.js';
import { FeedPages, type FeedPagesPlan } from './feed-pages.js';
import { LEAST_CAP } from './judge/answer.js';

const OUT_OF_ORDER =
  'the records do not come newest first. Ask the source for that order, check `time`, or remove `order` to read it whole';

/** What a feed is to be read for. */
export interface FeedPlan extends FeedPagesPlan {
  /** The time that earlier readings have covered. */
  readonly covered: readonly Span[];
  readonly now: number;
  /** The time field is a date, so a whole day's records share one time. */
  readonly isDate: boolean;
  /** The times of the oldest and the newest stored row. */
  readonly oldestStored: number | null;
  readonly newestStored: number | null;
  /** The budget allows no further page. */
  readonly isBudgetSpent?: () => boolean;
}

/** Follows the pages of a feed from its top, and judges what time they cover. */
export class FeedReading {
  /** The instant from which the feed has been read in full. */
  #frontier = Infinity;
  #oldest = Infinity;
  #order = new FeedOrder();
  #pages: FeedPages;
  readonly #downTo: number;
  /** The budget ended the reading, which therefore says nothing of how far the feed goes. */
  isCutShort = false;

  constructor(private readonly plan: FeedPlan) {
    this.#downTo = (plan.wanted[0] as Span).start;
    this.#pages = new FeedPages(plan);
  }

  append(page: readonly Row[]): void {
    const times = page.flatMap(({ at }) => at ?? []);
    const foot = frontierOf(times, this.plan.isDate, this.plan.newestStored) ?? Infinity;
    this.#order.add(page);
    this.#frontier = this.#order.holds ? Math.min(this.#frontier, foot) : Infinity;
    this.#oldest = times.reduce((a, b) => Math.min(a, b), this.#oldest);
    this.#pages.add(
      keptRowsOf(page).flatMap(({ at }) => at ?? []),
      page.length,
      this.#frontier,
    );
  }

  restart(): void {
    this.#frontier = Infinity;
    this.#oldest = Infinity;
    this.#order = new FeedOrder();
    this.#pages = new FeedPages(this.plan);
  }

  get #hasReached(): boolean {
    return this.#frontier <= this.#downTo;
  }

  hasEnough(): boolean {
    if (this.#pages.isDone(this.#hasReached)) return true;
    // Late records lie in covered time, where no gap would bring the next run back to them.
    this.isCutShort = !this.#hasReached && (this.plan.isBudgetSpent?.() ?? false);
    return this.isCutShort;
  }

  /** The rows above index `row` are of time `from` or later, and need not be read. */
  skipTo(): { row: number; from: number } | null {
    return Number.isFinite(this.#frontier) ? this.#pages.skipTo(this.#frontier) : null;
  }

  /** The time that the pages so far have shown in full. */
  span(): Span {
    const { now } = this.plan;
    return { start: Math.min(this.#frontier, now - 1), end: now };
  }

  /** The time that a feed without rows covers, if it is believed. */
  emptySpan(): Span {
    const { now } = this.plan;
    return { start: Number.isFinite(this.#downTo) ? this.#downTo : now - 1, end: now };
  }

  /** `failure` ended the pages early. Rows that do not fit the config (`isMisfit`) were not stored. */
  judge(listing: Listing, failure: Judgement | null, isMisfit: boolean): Finding[] {
    const { wanted, now, isDeep, oldestStored } = this.plan;
    const { end, distinct, cut, pageSizes } = listing;
    const downTo = this.#downTo;
    const oldest = Math.min(this.#oldest, now - 1);
    const hasEnded = end.kind === 'natural' || end.kind === 'doubtful';
    const isAll =
      !failure &&
      hasEnded &&
      !this.#hasReached &&
      showsBeginning(listing, this.#pages.rowsPassed, (oldestStored ?? oldest) < oldest);
    const covered = isAll
      ? { start: Number.isFinite(downTo) ? Math.min(downTo, oldest) : oldest, end: now }
      : this.span();
    const proof = isAll
      ? provenBy(['end_of_pages'], `${distinct} rows; ${end.reason}`)
      : provenBy(['newest_first'], `${distinct} rows in ${pageSizes.length} pages, read from the top`);
    const isRead = !isMisfit && (isAll || this.#frontier < Infinity) && !(cut && end.kind !== 'limit');
    const findings: Finding[] = isRead ? [{ span: covered, ...proof }] : [];

    const readFrom = isRead ? covered.start : now;
    // A first update that fails leaves the instant before its pages open, so that the next one reads on.
    const unreadOfFirst = failure || !isRead ? [{ start: readFrom - 1, end: readFrom }] : [];
    const unread = Number.isFinite(downTo) ? intersect(wanted, [{ start: downTo, end: readFrom }]) : unreadOfFirst;
    const reason = this.#order.holds ? (cut ?? `the feed goes back no further: ${end.reason}`) : OUT_OF_ORDER;
    const isShort = hasEnded || (!this.isCutShort && (isDeep || !isRead));
    const gap = failure ?? (isShort ? ({ outcome: 'truncated', evidence: reason } as const) : null);
    // A feed may have let go of time that the lookback asks for again. That time stays covered.
    const open = failure || !isRead ? unread : subtract(unread, this.plan.covered);
    // A page that failed in covered time was asked for because late records may lie on it.
    if (failure && open.length === 0) open.push({ start: readFrom - 1, end: readFrom });
    if (gap) findings.push(...open.map((span) => ({ span, ...gap })));
    return findings.length > 0 ? findings : [{ span: covered, outcome: 'split', evidence: proof.evidence }];
  }
}

/** Whether the end of a feed's pages is the beginning of its records, and not merely as far back as it goes. */
function showsBeginning(listing: Listing, rowsPassed: number, holdsOlderRows: boolean): boolean {
  const { cut, end, total, rows } = listing;
  if (cut || (end.sign && Math.max(rows, rowsPassed) < (total ?? 0))) return false;
  if (holdsOlderRows) return rows < LEAST_CAP;
  return end.kind === 'natural' || (end.kind === 'doubtful' && !endsLikeLimit(listing));
}
