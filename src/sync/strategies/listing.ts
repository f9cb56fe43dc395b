import type { Finding, Verdict } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { judgeEmptyListing } from '../../coverage/catalogue.js';
import { pathText } from '../../records/path.js';
import type { RunContext } from '../context.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import type { Scan } from '../pipeline.js';
import { runScan, writeVerdicts } from '../pipeline.js';
import type { Stream } from '../stream.js';
import { labelOf } from '../stream.js';
/** How the one answer of a feed or a catalogue is asked for and judged. */
export interface ListingPlan {
  readonly stream: Stream;
  readonly task: FetchTask;
  /** The findings on an answer that has rows, or that failed. */
  judge(answer: StoredAnswer): Finding[];
  /** The time that an answer without rows is for. */
  readonly emptySpan: Span | null;
}

/**
 * Reads each partition once. Answers without rows are judged last, since they are believed only where another partition
 * had rows. `plan` gives null for a partition that is not to be read.
 */
export async function readListings<T>(
  run: RunContext,
  items: readonly T[],
  plan: (item: T) => Promise<ListingPlan | null>,
  isCounted = true,
): Promise<void> {
  const empty: [ListingPlan, number][] = [];
  for (const item of items) {
    const listing = await plan(item);
    const judge = (listing: ListingPlan, answer: StoredAnswer): Finding[] => {
      if (isCounted) count(run, listing.stream, answer);
      if (answer.failure) run.stopped.add(labelOf(listing.stream));
      if (answer.failure || answer.digest.rows > 0) return listing.judge(answer);
      empty.push([listing, answer.id]);
      return [];
    };
    if (listing)
      await runScan(
        run,
        scanOfOne(listing, (answer) => judge(listing, answer)),
      );
    if (isCounted) run.progress(1);
  }
  for (const [{ stream, emptySpan }, answer] of empty) {
    const { records, name } = stream.source;
    const finding = judgeEmptyListing(records && pathText(records), run.fitting.has(name));
    await writeVerdicts(run, stream, [{ answer, findings: [{ span: emptySpan, ...finding }] }]);
  }
}

/** A scan of a single request. */
function scanOfOne({ stream, task }: ListingPlan, findingsOf: (answer: StoredAnswer) => Finding[]): Scan {
  const verdicts: Verdict[] = [];
  const judge = (answer: StoredAnswer) => {
    const findings = findingsOf(answer);
    if (findings.length > 0) verdicts.push({ answer: answer.id, findings });
  };
  const unsent = [{ task, judge }];
  return { stream, next: () => unsent.pop() ?? null, takeVerdicts: () => verdicts.splice(0) };
}

function count(
  { tally }: RunContext,
  stream: Stream,
  { digest, arrived, fingerprints, statedTotal }: StoredAnswer,
): void {
  tally.rowsSeen += digest.distinct;
  tally.addRows(labelOf(stream), fingerprints, arrived);
  tally.addTotal(stream.source.name, statedTotal);
}
