import type { Finding } from '../core/ledger.js';
import { provenBy } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';
import { intersect } from '../core/span.js';
import type { Listing } from './catalogue.js';
import { endsLikeLimit } from './catalogue.js';
import { frontierOf } from './feed-frontier.js';
import { FeedOrder } from './feed-order.js';
import { LEAST_CAP } from './judge/answer.js';

const OUT_OF_ORDER =
  'the records do not come newest first. Ask the source for that order, check `time`, or remove `order` to read it whole';

/** What a feed is to be read for. */
export interface FeedPlan {
  /** The time that is wanted, ascending and never empty. On a first update it has no start, and any time will do. */
  readonly wanted: readonly Span[];
  readonly now: number;
  /** The reading may go as deep as the feed does, whatever its `max_pages`. */
  readonly isDeep: boolean;
  /** The time field is a date, so a whole day's records share one time. */
  readonly isDate: boolean;
  /** The times of the oldest and the newest stored row. */
  readonly oldestStored: number | null;
  readonly newestStored: number | null;
}

/** Follows the pages of a feed from its top, and judges what time they cover. */
export class FeedReading {
  /** The instant from which the feed has been read in full. */
  #frontier = Infinity;
  #oldest = Infinity;
  #order = new FeedOrder();
  readonly #downTo: number;

  constructor(private readonly plan: FeedPlan) {
    this.#downTo = (plan.wanted[0] as Span).start;
  }

  append(page: readonly Pick<Row, 'at' | 'rowHash'>[]): void {
    const times = page.flatMap(({ at }) => at ?? []);
    const foot = frontierOf(times, this.plan.isDate, this.plan.newestStored) ?? Infinity;
    this.#order.add(page);
    this.#frontier = this.#order.holds ? Math.min(this.#frontier, foot) : Infinity;
    this.#oldest = times.reduce((a, b) => Math.min(a, b), this.#oldest);
  }

  restart(): void {
    this.#frontier = Infinity;
    this.#oldest = Infinity;
    this.#order = new FeedOrder();
  }

  hasEnough(): boolean {
    return this.#frontier <= this.#downTo;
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
  judge(listing: Listing, failure: Omit<Finding, 'span'> | null, isMisfit: boolean): Finding[] {
    const { wanted, now, isDeep, oldestStored } = this.plan;
    const { end, distinct, cut, pageSizes } = listing;
    const downTo = this.#downTo;
    const oldest = Math.min(this.#oldest, now - 1);
    const hasEnded = end.kind === 'natural' || end.kind === 'doubtful';
    const isAll =
      !failure && hasEnded && !this.hasEnough() && showsBeginning(listing, (oldestStored ?? oldest) < oldest);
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
    const gap =
      failure ?? (hasEnded || isDeep || !isRead ? ({ outcome: 'truncated', evidence: reason } as const) : null);
    if (gap) findings.push(...unread.map((span) => ({ span, ...gap })));
    return findings.length > 0 ? findings : [{ span: covered, outcome: 'split', evidence: proof.evidence }];
  }
}

/** Whether the end of a feed's pages is the beginning of its records, and not merely as far back as it goes. */
function showsBeginning(listing: Listing, holdsOlderRows: boolean): boolean {
  if (listing.cut) return false;
  if (holdsOlderRows) return listing.rows < LEAST_CAP;
  return listing.end.kind === 'natural' || (listing.end.kind === 'doubtful' && !endsLikeLimit(listing));
}
