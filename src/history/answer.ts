import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import type { Finding } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import { contains, type Span } from '../core/span.js';
import type { DistinctRows } from './copies.js';
import type { StoredStream, StreamName } from './streams.js';

/** What is known of an answer before its request is sent. */
export interface AnswerStart {
  readonly stream: StreamName;
  readonly run: number;
  /** The time that earlier runs had completed. A new key in there came late. */
  readonly coveredBefore: readonly Span[];
}

/** What is known of an answer after its last page. */
export interface AnswerEnd {
  /** The window. Null for a catalogue. */
  readonly span: Span | null;
  /** How many rows the source sent. For a check this is more than were appended. */
  readonly served: number;
  /** The size of the rows as they were served. */
  readonly bytes?: number | undefined;
  /** In milliseconds: how far from the window's start it had a row, or how far from its end, whichever is less. */
  readonly reach?: number | undefined;
  /** Equal rows count as copies although they came on different pages. */
  readonly hasSplitCopies?: boolean | undefined;
  /** The first verdict. Only a pending or complete answer records misses. */
  readonly finding: Pick<Finding, 'outcome' | 'evidence' | 'kinds'>;
}

/** A whole answer, ready to be stored. */
export interface FinishedAnswer extends AnswerStart, AnswerEnd, DistinctRows {
  readonly askedAt: number;
  /** The dataset's stamp before the request was sent. */
  readonly stampBefore: number;
}

/** An answer with the config and the stream that it belongs to. */
export interface AnswerInStream {
  readonly dataset: DatasetConfig;
  readonly source: SourceConfig;
  readonly stream: StoredStream;
  readonly answer: FinishedAnswer;
}

export const mayBeComplete = ({ finding }: AnswerEnd): boolean =>
  finding.outcome === 'pending' || finding.outcome === 'complete';

export const liesOutside = (span: Span | null, { at }: Pick<Row, 'at'>): boolean =>
  span !== null && at !== null && !contains(span, at);

export const rowsOutside = (span: Span | null, rows: readonly Row[]): Row[] =>
  rows.filter((row) => liesOutside(span, row));

/** A source that ignores the dates serves only rows outside the window. Forgetting one costs a request at most. */
const MOST_OUTSIDE_ROWS = 100_000;

/** Adds the hashes of the answer's rows that lie outside its window. Keep one set for each stream and run. */
export function rememberOutsideRows(hashes: Set<string>, { rows, span }: FinishedAnswer): void {
  for (const { rowHash } of rowsOutside(span, rows.all)) if (hashes.size < MOST_OUTSIDE_ROWS) hashes.add(rowHash);
}
