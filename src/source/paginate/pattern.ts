import type { Pagination } from '../../config/dataset.js';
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

/** What the pages up to this one show. */
export interface Trail {
  /** How many of the latest pages in a row brought no new row. */
  readonly stalePages: number;
  readonly largestPage: number;
}

/** One way of paging. It looks at an answer and names the next page; it never sends a request. */
export interface Pattern {
  /** What a page gives to reach the next one, where positions are not counted. */
  readonly follows: 'cursor' | 'link' | null;
  first(pagination: Pagination): Position;
  /** Null where the page gives no way on. */
  next(pagination: Pagination, at: Position, page: PageFacts, trail: Trail): Position | null;
}

export const isSamePosition = (a: Position, b: Position): boolean => stringifyJson(a) === stringifyJson(b);
