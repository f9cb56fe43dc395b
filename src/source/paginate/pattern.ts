import type { Pagination } from '../../config/dataset.js';
import type { PagingHabits } from '../../core/ledger.js';
import type { Value } from '../../records/value.js';
import { stringifyJson } from '../../records/write-json.js';

/** Which page to ask for. */
export interface Position {
  readonly n?: number;
  readonly cursor?: Value;
  /** Absolute, and followed as it is. */
  readonly link?: string;
}

/** What paging needs to know of an answer. */
export interface PageFacts {
  /** After redirects. */
  readonly url: string;
  readonly size: number;
  /** The cursor or link that it gives. */
  readonly next: Value | undefined;
  /** Undefined where it does not say. */
  readonly hasNext: boolean | undefined;
  readonly hasLastPageText: boolean;
}

/** What the pages up to this one show of their sizes. */
export interface PageHistory {
  /** Set if this page repeats an earlier one: the position of the latest page that brought a new row. */
  readonly repeatsSince?: Position | undefined;
  /** How many of the latest pages in a row brought no new row. */
  readonly stalePages: number;
  readonly largestPage: number;
}

/** What all pages so far show, the latest included. */
export interface PagingProgress extends PageHistory {
  readonly pages: number;
  readonly maxPages: number;
  readonly distinctRows: number;
  /** The source's total. Null unless it is exact and the window is read to its end. */
  readonly total: number | null;
  /** How many of the latest pages in a row had no row. */
  readonly emptyPages: number;
  /** The source's total, exact or not. */
  readonly statedTotal: number | null;
  /** A short page was followed by one that had some of its rows again, as where offsets count hidden rows. */
  readonly hidesRows: boolean;
  readonly habits: Readonly<PagingHabits>;
  /** The caller has what it came for. */
  readonly hasEnough: boolean;
}

/** Page sizes that disagree with the config, or with each other. */
export interface Drift {
  readonly message: string;
  /** Rows lie between two of the pages. */
  readonly skips: boolean;
}

/** One way of paging. It looks at an answer and names the next page; it never sends a request. */
export interface Pattern {
  /** What a page gives to reach the next one, where positions are not counted. */
  readonly follows: 'cursor' | 'link' | null;
  first(pagination: Pagination): Position;
  /** Null where the page gives no way on. */
  next(pagination: Pagination, at: Position, page: PageFacts, history: PageHistory): Position | null;
  /** The page that has the row of this index, where pages of `size` rows can be named without reading those before. */
  positionOf?(pagination: Pagination, row: number, size: number): Position;
  /** The browser scrolls one page, in place of a request for each. */
  readonly scrolls?: true;
  /** Whether rows may lie at `to`, beyond an empty page. By default they may if the page gave a cursor or link. */
  leadsPastEmptyPage?(pagination: Pagination, to: Position, progress: PagingProgress): boolean;
  /**
   * Why the page at `at` may have the same `size` rows as the one at `since`, when a page spans `span` rows. Without such a
   * cause, a repeated page ends the paging.
   */
  causeOfRepeat?(at: Position, since: Position, size: number, span: number): 'hidden_rows' | 'rounding' | null;
  /** Whether the latest page's size shows that earlier pages skipped rows, so that paging must start over. */
  hasOutgrown?(size: number, largestBefore: number): boolean;
  /** `sizes` are those of the pages that had rows. */
  drift?(pagination: Pagination, sizes: readonly number[]): Drift | null;
}

export const isSamePosition = (a: Position, b: Position): boolean => stringifyJson(a) === stringifyJson(b);
