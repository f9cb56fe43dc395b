import type { SourceConfig } from '../../config/dataset.js';
import type { Learned, LedgerEntry } from '../../core/ledger.js';
import { keptFromOf } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { intersect, subtract, union } from '../../core/span.js';
import type { Coverage } from '../../coverage/coverage.js';
import { coverageOf, finalSpans, spansOf } from '../../coverage/coverage.js';
import type { RunContext } from '../context.js';
import type { Stream } from '../stream.js';
import type { AdviceKey } from '../summary.js';
/** All that planning and judging do differently for archives, feeds and catalogues. */
export interface Strategy {
  /** The time that a run must ask a stream for, ascending. */
  wanted(facts: StreamFacts): Span[];
  /** The requests that a run would begin with, for one span of wanted time. */
  firstWindows(stream: Stream, span: Span, learned: Learned): Span[];
  /** Those of a source's streams that need no requests of their own for evidence. */
  clearedTogether?(plans: readonly StreamPlan[], learned: Learned, now: number): StreamPlan[];
  /** Asks the partitions of one source for their wanted time. One that fails stops no other. */
  fetch(run: RunContext, plans: readonly StreamPlan[]): Promise<void>;
  /**
   * Asks again for time that was fetched, and for `margin` units on each side, to learn whether stored rows are still
   * served.
   */
  refetch(run: RunContext, stream: Stream, spans: readonly Span[], margin: number): Promise<void>;
  /** What a stream's ledger leaves open of a range. */
  coverage(ledger: readonly LedgerEntry[], range: Span | null): Coverage;
  /** The config keys that decide how much is fetched of an answer that cannot be narrowed. */
  keysForCut(source: SourceConfig): AdviceKey[];
}

/** What one stream is asked for in a run. */
export interface StreamPlan {
  readonly stream: Stream;
  /** The stream's ledger as it was before the run. */
  readonly ledger: readonly LedgerEntry[];
  /** The time to ask for, ascending. It is all time for a catalogue that is to be read, and for a feed's first update. */
  readonly wanted: readonly Span[];
  /** The user named the time, so a feed is read as deep as it takes, whatever its `max_pages`. */
  readonly isDeep: boolean;
  /** With `lookback: auto` on an update: the range in which to look for records that came later still. */
  readonly followsLateness: Span | null;
}

/** A run asks for gaps and provisional time, `gaps` for gaps alone, and a repair for just these spans. */
export type RunMode = 'run' | 'gaps' | readonly Span[];

/** What decides the time that a stream is asked for. */
export interface StreamFacts {
  readonly source: SourceConfig;
  readonly ledger: readonly LedgerEntry[];
  /** The part of the run's range in which the stream can have gaps. */
  readonly range: Span | null;
  readonly mode: RunMode;
  readonly lookback: number;
  readonly refetch: boolean;
  /** The user named the time. */
  readonly isDeep: boolean;
  readonly now: number;
}

/** The wanted time of a stream whose answers cover spans of time. */
export function wantedTime({ ledger, range, mode, lookback, refetch, isDeep }: StreamFacts): Span[] {
  if (!range) return [];
  if (mode === 'gaps') {
    const { gaps, unconfirmed } = coverageOf(ledger, range);
    return union([...gaps, ...unconfirmed].flatMap(({ span }) => span ?? []));
  }
  if (mode !== 'run') return intersect(mode, [range]);
  if (refetch) return [range];
  // An update asks no further back than the source keeps its records. A range that the user names is tried all the same.
  const expired = [{ start: -Infinity, end: keptFromOf(ledger) }];
  return subtract(
    [range],
    [...finalSpans(ledger, lookback), ...(isDeep ? intersect(expired, spansOf(ledger, 'complete')) : expired)],
  );
}
