// What the answers of a source with an open end show about each other.
import { pairs } from 'd3-array';
import type { FailureFacts } from '../../core/failure.js';
import { isFarSmaller, isRound, LEAST_CAP } from '../judge/answer.js';
import { IGNORES_DATES, type StopReason } from '../plan/stop.js';
import type { RowsFromStart } from './reading.js';

/** What came of one start. */
export interface OpenAnswer extends RowsFromStart {
  /** Its id in the ledger. */
  readonly id: number;
  readonly from: number;
  readonly failure: FailureFacts | null;
  /** The source says that it has more rows than these. */
  readonly hasMore: boolean;
  /** Its pages repeat or skip rows. */
  readonly skipsRows: boolean;
}

export const firstOf = ({ dated }: RowsFromStart): number => dated[0]?.unit ?? Infinity;
export const lastOf = ({ dated }: RowsFromStart): number => dated.at(-1)?.unit ?? -Infinity;

const stop = (code: string, reason: string): StopReason => ({ code, outcome: 'failed', reason });

export const LOSES_SEAM = stop(
  'exclusive_bound',
  'an answer lacks rows that are dated at its start: the source reads {from} as exclusive, or in another time zone. Check `window.start` and `timezone`',
);

/** Why no answer of this source can be trusted to begin at its start and leave nothing out. */
export function disorderIn({ rows, dated, order, from }: OpenAnswer, day: number): StopReason | null {
  if (rows > 0 && dated.length === 0) return stop('no_evidence', 'no row has a time that can be read. Check `time`');
  if (order !== 'oldest_first') {
    const found = order === 'mixed' ? 'are not sorted by time' : 'come newest first';
    return stop('not_sorted', `the rows ${found}, and \`window.end: open\` needs the oldest first. Ask for that order`);
  }
  // A source may round the start down, or add the last row before it.
  return dated.filter(({ unit }) => unit < from - 2 * day).length > 2 ? IGNORES_DATES : null;
}

/** Whether `later` lacks a row of the last unit of `earlier`. */
export function lacksLastRows(earlier: RowsFromStart, later: RowsFromStart): boolean {
  const keys = new Set(later.dated.map(({ key }) => key));
  const last = lastOf(earlier);
  return earlier.dated.some(({ unit, key }) => unit === last && !keys.has(key));
}

/**
 * Whether an answer looks like the newest page of a longer list, and not the first page from its start: it has the size
 * of a page or lacks stored rows, and begins late.
 */
export function mayLackOldest(answer: OpenAnswer, start: number, stored: readonly number[], cap: number): boolean {
  const { rows, dated, hasMore } = answer;
  const first = firstOf(answer);
  const widestPause = pairs(dated).reduce((most, [a, b]) => Math.max(most, b.unit - a.unit), 1);
  if (first - start < widestPause) return false;
  const isOneUnit = first === lastOf(answer);
  // Pages of prices and measurements often hold 360, 720 or 1440 rows.
  const isPage = isRound(rows) || rows >= cap || rows % 360 === 0 || (isOneUnit && rows >= LEAST_CAP && rows % 5 === 0);
  // An answer that reaches back to rows which are stored leaves no new time out. The rows before it have expired.
  const skipsStored =
    stored.filter((unit) => unit >= start && unit < first).length >= LEAST_CAP && stored.every((unit) => unit < first);
  return isPage || hasMore || skipsStored;
}

/**
 * Why the answer for the source's newest unit is less than a page, or null where that is not known. `witness` was asked
 * for afterwards, from an earlier start. `pages` are the sizes of the answers that are known to be cut.
 */
export function whyNotFull(
  answer: OpenAnswer,
  witness: OpenAnswer,
  pages: readonly number[],
  cap: number,
): 'larger_answer' | 'few_rows' | 'smallest_window' | null {
  const { rows, bytes } = answer;
  if (answer.hasMore || answer.skipsRows || rows >= cap) return null;
  if (firstOf(witness) >= firstOf(answer)) {
    if (isRound(rows) || pages.some((page) => page <= rows)) return null;
    return rows < LEAST_CAP ? 'few_rows' : 'smallest_window';
  }
  if (witness.rows <= rows || witness.bytes <= bytes) return null;
  return isFarSmaller(answer, witness) || pages.includes(witness.rows) || !lacksLastRows(answer, witness)
    ? 'larger_answer'
    : null;
}
