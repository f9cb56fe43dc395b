import { intersect, type Span, subtract, union } from '../core/span.js';
import { finalSpans, spansOf } from '../coverage/coverage.js';
import { furtherBack } from '../coverage/lookback.js';
import type { RunContext } from './context.js';
import type { StreamPlan } from './strategies/strategy.js';
import { labelOf } from './stream.js';

export interface LateRecords {
  /** The time that has just been fetched, ascending. */
  readonly asked: readonly Span[];
  /** The times of the records that came late in it. */
  readonly late: readonly number[];
  /** The source's lookback. `mayHaveGrown` says that records came late enough to lengthen it. */
  lookback(mayHaveGrown: boolean): Promise<number>;
  /** Fetches the spans, and gives the times of the records that came late there. */
  cover(spans: readonly Span[]): Promise<readonly number[]>;
}

/** A short lookback cannot see what it misses, so a run reaches further back for as long as it finds late records. */
export async function followLateness(run: RunContext, plan: StreamPlan, found: LateRecords): Promise<void> {
  const { stream, ledger, followsLateness: range } = plan;
  if (!range || found.late.length === 0) return;
  const covered = spansOf(ledger, 'complete');
  let { asked, late } = found;
  while (!run.stopped.has(labelOf(stream))) {
    const further = furtherBack(asked.at(-1) as Span, late, run.now);
    const provisional = subtract(covered, finalSpans(ledger, await found.lookback(further !== null)));
    const reach = [further ?? [], provisional].flat();
    const spans = subtract(intersect(intersect(reach, [range]), covered), asked);
    if (spans.length === 0) return;
    const message = `${labelOf(stream)}: ${late.length} records came late, so it looks further back`;
    run.emit({ type: 'log', level: 'info', message });
    run.spending.noteFollowUp(stream, spans);
    late = late.concat(await found.cover(spans));
    asked = union([...asked, ...reach]);
  }
}
