import { sum } from 'd3-array';
import { type Span, widthOf } from '../../core/span.js';
import type { AnswerDigest } from './digest.js';

/** No cap is assumed under this many rows. */
export const LEAST_CAP = 10;
/** A cap may wander, so an answer is clear of it only at this share of a larger one. */
export const MARGIN = 0.75;

/** Whether a row count is one that an operator may have chosen as a cap: 100, 150, 200, 999 and the like. */
export const isRound = (rows: number): boolean => (rows >= 100 && rows % 50 === 0) || /^9{3,}$/.test(String(rows));

/** The largest size and the greatest reach that a set of answers had. They show what the source can give. */
export interface Maxima {
  readonly rows: number;
  readonly bytes: number;
  /** How many units from a window's start, and from its end, a row was served. */
  readonly forward: number;
  readonly backward: number;
  /** The width of the widest window that had a row. */
  readonly withRows: number;
}

export const NO_MAXIMA: Maxima = { rows: 0, bytes: 0, forward: 0, backward: 0, withRows: 0 };

export type SizeEvidence =
  'total' | 'few_rows' | 'larger_answer' | 'halves' | 'interior' | 'smallest_window' | 'split_by';

/** A window's answer, and what other answers have shown about it since. All spans count grid units. */
export interface AnswerState extends AnswerDigest {
  /** The answer's id in the ledger. */
  readonly id: number;
  readonly span: Span;
  /** When it was asked for and when it arrived, on the scan's own counter. Only their order matters. */
  readonly askedAt: number;
  readonly arrivedAt: number;
  /** The units of its first and last rows. Infinite when it has none, so that no unit lies between them. */
  readonly first: number;
  readonly last: number;
  readonly hadLargerBefore: boolean;
  /** Set where the answer itself shows that it is short: by its total, by a `cut` flag, or by reaching a known cap. */
  saidShort: string | null;
  /** A row that it has twice also comes twice when its unit is asked for alone. */
  copiesAreReal: boolean;
  /** Stretches without rows that are too long to believe until they have been asked for a second time. */
  emptyStretches: readonly Span[];
  /** For an empty answer: whether other rows predict some in its window, and whether a test has confirmed it. */
  emptiness: 'plausible' | 'unexpected' | 'confirmed';
  /** The maxima of this answer and of those that were asked for after it had arrived. */
  after: Maxima;
  /** By unit, how many rows it lacks that another answer holds. */
  readonly missing: Map<number, number>;
  /** How many rows other answers held in this one's span (`tested`), and how many of those it held too (`held`). */
  tested: number;
  held: number;
  lacksEarlierRows: boolean;
  /** It lacks a row that only an earlier run has seen, which the source may have dropped since. */
  lacksStoredRow: boolean;
  /** Another answer makes a cut the likeliest reason for what it lacks. */
  corroborated: boolean;
  /**
   * The stage of the recheck, which asks again for the rows that this answer lacks before its shortness is believed.
   */
  recheck: 'none' | 'unit_asked' | 'confirmed' | 'explained';
  /** Set once narrower answers have agreed with this one. */
  halves: Halves | null;
  widened: boolean;
  /** How many rounds of requests were sent to test this answer. */
  tests: number;
  /** Set while the ledger has this answer as complete. */
  proof: Proof | null;
}

/** Narrower answers that agree with a wide one, and the span over which they do. */
export interface Halves {
  readonly span: Span;
  readonly parts: readonly ObservedAnswer[];
}

/** An answer as everything but `Observations` sees it. */
export type ObservedAnswer = Readonly<Omit<AnswerState, 'missing'> & { missing: ReadonlyMap<number, number> }>;

/** The time that an answer is known to hold in full, and why no cap can have cut it there. */
export interface Proof {
  readonly spans: readonly Span[];
  readonly size: SizeEvidence;
}

export const hasRows = (answer: ObservedAnswer): boolean => answer.units.length > 0;

export const missingCount = (answer: ObservedAnswer): number => sum(answer.missing.values());

export function extendMaxima(maxima: Maxima, answer: ObservedAnswer): Maxima {
  if (!hasRows(answer)) return maxima;
  return {
    rows: Math.max(maxima.rows, answer.rows),
    bytes: Math.max(maxima.bytes, answer.bytes),
    forward: Math.max(maxima.forward, answer.last - answer.span.start + 1),
    backward: Math.max(maxima.backward, answer.span.end - answer.first),
    withRows: Math.max(maxima.withRows, widthOf(answer.span)),
  };
}

type AnswerSize = Pick<Maxima, 'rows' | 'bytes'>;

export const isFarSmaller = (answer: AnswerSize, than: AnswerSize): boolean =>
  answer.rows <= MARGIN * than.rows && answer.bytes <= MARGIN * than.bytes;

/** Whether an answer is smaller in rows and in bytes, with room for one more row under a cap in bytes. */
export const isSmaller = (answer: AnswerSize, than: AnswerSize, largestRow: number): boolean =>
  answer.rows < than.rows && answer.bytes + largestRow <= than.bytes;
