import type { Finding, Verdict } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { judgeEmptyListing } from '../../coverage/catalogue.js';
import { pathText } from '../../records/path.js';
import type { RunContext } from '../context.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import { runScan, writeVerdicts } from '../pipeline.js';
import type { Stream } from '../stream.js';
import { isSameStream, labelOf, streamsOf } from '../stream.js';

/** How the one answer of a feed or a catalogue is asked for and judged. */
export interface ListingPlan {
  readonly stream: Stream;
  readonly task: FetchTask;
  /** The verdicts that follow from an answer that has rows, or that failed. */
  judge(answer: StoredAnswer): Promise<Verdict[]>;
  /** The time that an answer without rows is for. */
  readonly emptySpan: Span | null;
}

/**
 * Reads each partition once. Answers without rows are judged last, since most are believed only where another partition
 * had rows. `plan` gives null for a partition that is not to be read.
 */
export async function readListings<T>(
  run: RunContext,
  items: readonly T[],
  plan: (item: T) => Promise<ListingPlan | null>,
  isCounted = true,
): Promise<void> {
  const empty: [ListingPlan, StoredAnswer][] = [];
  for (const item of items) {
    const listing = await plan(item);
    if (listing) {
      const answer = await fetchListing(run, listing);
      if (isCounted) count(run, listing.stream, answer);
      if (answer.failure) run.stopped.add(labelOf(listing.stream));
      if (answer.failure || answer.digest.rows > 0)
        await writeVerdicts(run, listing.stream, await listing.judge(answer));
      else empty.push([listing, answer]);
    }
    if (isCounted) run.progress(1);
  }
  for (const [{ stream, emptySpan }, answer] of empty) {
    const findings = [{ span: emptySpan, ...(await judgeEmpty(run, stream, answer)) }];
    await writeVerdicts(run, stream, [{ answer: answer.id, findings }]);
  }
}

/** A scan of a single request, which leaves the verdict to its caller. */
async function fetchListing(run: RunContext, { stream, task }: ListingPlan): Promise<StoredAnswer> {
  const answers: StoredAnswer[] = [];
  const unsent = [{ task, judge: (answer: StoredAnswer) => void answers.push(answer) }];
  await runScan(run, { stream, next: () => unsent.pop() ?? null, takeVerdicts: () => [] });
  return answers[0] as StoredAnswer;
}

async function judgeEmpty(run: RunContext, stream: Stream, answer: StoredAnswer): Promise<Omit<Finding, 'span'>> {
  const { records, isReadToEnd } = stream.source;
  return judgeEmptyListing({
    records: records && pathText(records),
    isSearchWithoutHits: !isReadToEnd && answer.statedTotal === 0,
    hasOtherRows: run.fitting.has(stream.source.name) && (await hasOtherPartitionRows(run, stream)),
  });
}

/** Whether this run got rows from another partition. A stream's own earlier reading says nothing for a blank one. */
async function hasOtherPartitionRows({ store, id }: RunContext, stream: Stream): Promise<boolean> {
  for (const { name } of streamsOf(stream.source)) {
    if (isSameStream(name, stream.name)) continue;
    if ((await store.ledger(name)).some(({ run, rows }) => run === id && rows > 0)) return true;
  }
  return false;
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
