import type { Span } from './span.js';

export type Outcome =
  /** Its rows are stored, and its evidence is not in yet. */
  | 'pending'
  | 'complete'
  | 'truncated'
  | 'failed'
  | 'blocked'
  /** Other windows took its place. */
  | 'split'
  /** Asked only as evidence about other windows. */
  | 'check'
  /** The user takes this gap as it is. */
  | 'accepted'
  /** The source serves nothing older than the end of this span, although it once did. */
  | 'expired';

/** What is said of one span of an answer. */
export interface Finding {
  /** Null for a catalogue. */
  readonly span: Span | null;
  readonly outcome: Outcome;
  /** Why: the evidence for a complete span, the reason for any other. */
  readonly evidence: string;
  /** For a complete span: the kinds of evidence that prove it. */
  readonly kinds?: readonly EvidenceKind[];
}

/** A finding before it is given its span. */
export type Judgement = Omit<Finding, 'span'>;

/** The ways in which a span is known to be complete. docs/completeness.md says when each holds. */
export type EvidenceKind =
  | 'total'
  | 'few_rows'
  | 'larger_answer'
  | 'earlier_answer'
  | 'halves'
  | 'interior'
  | 'smallest_window'
  | 'split_by'
  | 'reach'
  | 'end_of_pages'
  | 'newest_first'
  | 'max_pages';

/** A finding that a span is complete. Its text has the kinds of evidence, a colon, and the figures behind them. */
export const provenBy = (kinds: readonly EvidenceKind[], figures: string): Judgement => ({
  outcome: 'complete',
  evidence: `${kinds.join(', ')}: ${figures}`,
  kinds,
});

/** Takes the place of all that was said of this answer before. */
export interface Verdict {
  readonly answer: number;
  readonly findings: readonly Finding[];
}

/** A finding of the latest verdict on an answer. */
export interface LedgerEntry extends Finding {
  readonly answer: number;
  readonly run: number;
  /** The window that was asked for, of which `span` may be a part. */
  readonly asked: Span | null;
  readonly rows: number;
  /** The size of the rows as they were served. */
  readonly bytes?: number | undefined;
  /** In milliseconds: how far from the window's start it had a row, or how far from its end, whichever is less. */
  readonly reach?: number | undefined;
  readonly askedAt: number;
  /** Only where a fold has joined several answers: all of `span` was asked for at least this long after it had passed. */
  readonly age?: number;
}

/** What runs and probes have found out about a source. It guides plans, and is never evidence. */
export interface Learned {
  readonly rowCap?: number;
  readonly byteCap?: number;
  /** Which rows a cut answer keeps. */
  readonly keeps?: 'oldest' | 'newest' | 'any';
  /** The widest window that is answered in full, in milliseconds. */
  readonly maxSpan?: number;
  /** By how much the total was too high in every window of the latest scan. */
  readonly totalExcess?: number;
  readonly paging?: PagingHabits;
}

/** What a source's pages have been seen to do. Windows add to it as they are read. */
export interface PagingHabits {
  /** A last page gave no cursor or link. */
  namesLastPage?: true;
  /** Empty pages led on for as long as they were followed. */
  isEndless?: true;
  /** The most empty pages in a row that rows came after. */
  longestEmptyRun?: number;
  /** A page with rows gave back the cursor or link that led to it, so the server keeps the position. */
  keepsPosition?: true;
  /** A later page gave another cursor or link than the one that led to it. */
  changesCursor?: true;
  /** An answer had more rows than its total. */
  exceedsTotal?: true;
  /** An offset one row back was not served as asked, so pages are not overlapped. */
  refusesOverlap?: true;
  /** The requests that a day's pages took in the latest budgeted run. It sizes windows to what a budget has left. */
  requestsPerDay?: number;
  /** The rows of a catalogue's full page in the latest budgeted run. It tells how many requests a reading takes. */
  rowsPerPage?: number;
}

/** The time before which a stream's source is known to keep nothing. It is minus infinity where no retention was seen. */
export const keptFromOf = (ledger: readonly Pick<Finding, 'span' | 'outcome'>[]): number =>
  ledger.findLast(({ outcome }) => outcome === 'expired')?.span?.end ?? -Infinity;
