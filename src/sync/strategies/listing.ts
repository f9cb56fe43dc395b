import type { Verdict } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { judgeEmptyListing } from '../../coverage/catalogue.js';
import { pathText } from '../../records/path.js';
import type { RunContext } from '../context.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import { writeVerdicts } from '../pipeline.js';
import type { Stream } from '../stream.js';
import { labelOf } from '../stream.js';
import { fetchOne, growingTo, sideBySide } from './side-by-side.js';

/** How the one answer of a feed or a catalogue is asked for and judged. */
export interface ListingPlan {
  readonly stream: Stream;
  readonly task: FetchTask;
  /** The verdicts that follow from an answer that has rows, or that failed. */
  judge(answer: StoredAnswer): Promise<Verdict[]>;
  /** The time that an answer without rows is for. */
  readonly emptySpan: Span | null;
}

interface EmptyListing extends Pick<StoredAnswer, 'id' | 'statedTotal'> {
  readonly stream: Stream;
  readonly span: Span | null;
}

/** For each run and source, the partitions that have given rows. A run may read listings several times. */
const partitionsWithRows = new WeakMap<RunContext['tally'], Map<string, Set<Stream['partition']>>>();

/**
 * Reads each partition once. Answers without rows are judged last, since most are believed only where another partition
 * had rows. `plan` gives null for a partition that is not to be read.
 */
export async function readListings<T extends { readonly stream: Stream }>(
  run: RunContext,
  items: readonly T[],
  plan: (item: T) => Promise<ListingPlan | null>,
  isCounted = true,
): Promise<void> {
  const source = items[0]?.stream.source;
  if (!source) return;
  const withRows = partitionsWithRows.get(run.tally) ?? new Map<string, Set<Stream['partition']>>();
  const read = withRows.get(source.name) ?? new Set();
  partitionsWithRows.set(run.tally, withRows.set(source.name, read));
  const empty: EmptyListing[] = [];
  await sideBySide(
    items,
    growingTo(() => source.http.concurrency),
    async (item) => {
      const listing = await plan(item);
      if (listing) {
        const { stream, task, emptySpan } = listing;
        const answer = await fetchOne(run, stream, task);
        if (isCounted) count(run, stream, answer);
        if (answer.failure) run.stopped.add(labelOf(stream));
        if (answer.digest.rows > 0) read.add(stream.partition);
        if (answer.failure || answer.digest.rows > 0) await writeVerdicts(run, stream, await listing.judge(answer));
        else empty.push({ stream, span: emptySpan, id: answer.id, statedTotal: answer.statedTotal });
      }
      if (isCounted) run.progress(1);
    },
  );
  const isPartial =
    source.isReadToEnd && !source.coversTime && read.size === 0 && items.length < source.partitions.length;
  const wasEmpty = new Map<Stream, boolean>();
  for (const { stream } of isPartial ? empty : []) wasEmpty.set(stream, await wasProvenEmpty(run, stream));
  const verdicts = empty.map(({ stream, span, id, statedTotal }) => {
    const finding = judgeEmptyListing({
      records: source.records && pathText(source.records),
      isSearchWithoutHits: !source.isReadToEnd && statedTotal === 0,
      // A stream's own earlier reading says nothing for a blank one.
      hasOtherRows: run.fitting.has(source.name) && read.size > Number(read.has(stream.partition)),
      wasEmpty: wasEmpty.get(stream),
    });
    return { answer: id, findings: [{ span, ...finding }] };
  });
  if (empty[0]) await writeVerdicts(run, empty[0].stream, verdicts);
}

const wasProvenEmpty = async ({ store }: RunContext, { name }: Stream): Promise<boolean> =>
  (await store.countServed(name, null)) === 0 &&
  (await store.ledger(name)).some(({ outcome }) => outcome === 'complete');

function count(
  { tally }: RunContext,
  stream: Stream,
  { digest, arrived, fingerprints, statedTotal }: StoredAnswer,
): void {
  tally.rowsSeen += digest.distinct;
  tally.addRows(labelOf(stream), fingerprints, arrived);
  tally.addTotal(stream.name, statedTotal);
}
