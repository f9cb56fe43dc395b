import { type Span, widthOf } from '../model/span.js';
import type { Profile } from './profile.js';

/** No cap is assumed under this many rows. */
export const LEAST_CAP = 10;
/** A cap may wander, so an answer is clear of it only at this share of a larger one. */
export const MARGIN = 0.75;

/** A count that someone may have chosen as a cap. */
export const isRound = (rows: number): boolean => (rows >= 100 && rows % 50 === 0) || /^9{3,}$/.test(String(rows));

/** The most that some answers showed the source can give. */
export interface Bests {
  readonly rows: number;
  readonly bytes: number;
  /** How many units from a window's start, and from its end, a row was served. */
  readonly forward: number;
  readonly backward: number;
  /** The widest window that had a row. */
  readonly withRows: number;
}

export const NO_BESTS: Bests = { rows: 0, bytes: 0, forward: 0, backward: 0, withRows: 0 };

export type Evidence = 'total' | 'few_rows' | 'larger_answer' | 'halves' | 'interior' | 'smallest_window' | 'split_by';

/** A window's answer, and what other answers have shown about it since. All spans count grid units. */
export interface Answer extends Profile {
  /** Its number in the ledger. */
  readonly id: number;
  readonly span: Span;
  /** Ticks of the walk's own counter. */
  readonly askedAt: number;
  readonly arrivedAt: number;
  /** The units of its first and last rows. Infinite when it has none, so that no unit lies between them. */
  readonly first: number;
  readonly last: number;
  readonly hadLargerBefore: boolean;
  /** Why it is short by its own account: a total, a flag, a known cap. */
  saidShort: string | null;
  /** A row that it has twice also comes twice when its unit is asked for alone. */
  copiesAreReal: boolean;
  /** Stretches without rows that are too long to believe on one asking. */
  silences: readonly Span[];
  /** Of itself and of the answers asked for after it had arrived. */
  after: Bests;
  /** By unit, how many rows it lacks that another answer holds. */
  readonly missing: Map<number, number>;
  /** Rows that other answers held in its span, and how many of those it held too. */
  tested: number;
  held: number;
  lacksEarlierRows: boolean;
  /** Another answer makes a cut the likeliest reason for what it lacks. */
  corroborated: boolean;
  /** How far asking again about what it lacks has come. */
  inquiry: 'none' | 'unit_asked' | 'confirmed' | 'explained';
  /** The span over which narrower answers agreed with it, and those answers. */
  halves: { readonly span: Span; readonly parts: readonly Answer[] } | null;
  widened: boolean;
  /** Requests sent for its sake. */
  tests: number;
  /** What the ledger has been told is complete. */
  proof: Proof | null;
}

export interface Proof {
  readonly spans: readonly Span[];
  readonly size: Evidence;
}

export const hasRows = (answer: Answer): boolean => answer.units.length > 0;

export const missingCount = (answer: Answer): number =>
  [...answer.missing.values()].reduce((sum, rows) => sum + rows, 0);

export function extend(bests: Bests, answer: Answer): Bests {
  if (!hasRows(answer)) return bests;
  return {
    rows: Math.max(bests.rows, answer.rows),
    bytes: Math.max(bests.bytes, answer.bytes),
    forward: Math.max(bests.forward, answer.last - answer.span.start + 1),
    backward: Math.max(bests.backward, answer.span.end - answer.first),
    withRows: Math.max(bests.withRows, widthOf(answer.span)),
  };
}

type Size = Pick<Bests, 'rows' | 'bytes'>;

export const isFarSmaller = (answer: Size, than: Size): boolean =>
  answer.rows <= MARGIN * than.rows && answer.bytes <= MARGIN * than.bytes;

/** Under a cap in bytes, there was room for one more row. */
export const isSmaller = (answer: Size, than: Size, largestRow: number): boolean =>
  answer.rows < than.rows && answer.bytes + largestRow <= than.bytes;
