import type { Ask } from '../collect/collected.js';
import { showsFeedsBeginning } from '../judge/listing.js';
import type { Finding } from '../model/ledger.js';
import type { Row } from '../model/row.js';
import { intersect, type Span } from '../model/span.js';
import { spansOf } from '../plan/coverage.js';
import { FeedOrder } from '../plan/feed-order.js';
import { frontierOf } from '../plan/frontier.js';
import type { Assignment } from './assignment.js';
import { outcomeOf } from './deliver.js';
import { countReading, emptyFinding, isEmpty, type Reading, readListing, recordFindings } from './listing.js';
import type { Running } from './running.js';
import { labelOf } from './stream.js';

const OUT_OF_ORDER =
  'the records do not come newest first. Ask the source for that order, check `time`, or remove `order` to read it whole';

const timesOf = (rows: readonly Row[]): number[] => rows.flatMap(({ at }) => at ?? []);

/** Reads each partition of one feed from its top. Unless it goes `deep`, it reads no more than `max_pages`. */
export async function runFeed(
  run: Running,
  assignments: readonly Assignment[],
  deep: boolean,
  onEach: () => void,
): Promise<void> {
  const empty: [Reading, Span][] = [];
  for (const assignment of assignments) {
    const [oldest] = assignment.wanted;
    if (oldest) {
      const reading = await readFeed(run, assignment, oldest.start, deep);
      countReading(run, reading);
      if (isEmpty(reading))
        empty.push([reading, { start: Number.isFinite(oldest.start) ? oldest.start : run.now - 1, end: run.now }]);
    }
    onEach();
  }
  for (const [reading, span] of empty)
    await recordFindings(run, reading, [{ span, ...emptyFinding(run, reading.stream) }]);
}

/** `downTo` is infinite on a first update, which covers whatever its pages hold. */
async function readFeed(
  run: Running,
  { stream, ledger, wanted }: Assignment,
  downTo: number,
  deep: boolean,
): Promise<Reading> {
  const { store, dataset, now } = run;
  const { source, name } = stream;
  const isDate = dataset.fields.find((field) => field.name === source.time)?.type === 'date';
  const newestKnown = (await store.knownTimes(name, now, 1)).at(-1) ?? null;
  let frontier = Infinity;
  let order = new FeedOrder();
  const ask = (): Ask => {
    const onStart = () => {
      frontier = Infinity;
      order = new FeedOrder();
    };
    onStart();
    const enough = (page: readonly Row[]) => {
      order.add(page);
      const foot = frontierOf(timesOf(page), isDate, newestKnown) ?? Infinity;
      frontier = order.holds ? Math.min(frontier, foot) : Infinity;
      return frontier <= downTo;
    };
    return { span: null, enough, onStart, ...(deep && { maxPages: Infinity }) };
  };
  const read = (): Span => ({ start: Math.min(frontier, now - 1), end: now });
  const reading = await readListing(run, stream, ask, read, spansOf(ledger, 'complete'));
  if (isEmpty(reading)) return reading;

  const { listing, failure, collected } = reading;
  const { end, distinct } = listing;
  const hasEnded = end.kind === 'natural' || end.kind === 'doubtful';
  const oldest = timesOf(collected.rows).reduce((a, b) => Math.min(a, b), now - 1);
  const holdsOlderRows = async () => ((await store.knownTimes(name, -Infinity, 1))[0] ?? oldest) < oldest;
  const isAll = !failure && hasEnded && frontier > downTo && showsFeedsBeginning(listing, await holdsOlderRows());
  const covered = isAll ? { start: Number.isFinite(downTo) ? Math.min(downTo, oldest) : oldest, end: now } : read();
  const evidence = isAll
    ? `end_of_pages: ${distinct} rows; ${end.reason}`
    : `newest_first: ${distinct} rows in ${collected.pages.length} pages, read from the top`;
  const isRead = !collected.misfit && (isAll || frontier < Infinity) && !(collected.cut && end.kind !== 'limit');
  const findings: Finding[] = isRead ? [{ span: covered, outcome: 'complete', evidence }] : [];

  // A first update that fails leaves the instant before its pages open, so that the next one reads on.
  const readFrom = isRead ? covered.start : now;
  const unread = Number.isFinite(downTo)
    ? intersect(wanted, [{ start: downTo, end: readFrom }])
    : failure || !isRead
      ? [{ start: readFrom - 1, end: readFrom }]
      : [];
  const shortfall = collected.cut ?? `the feed goes back no further: ${end.reason}`;
  const setback = failure
    ? { outcome: outcomeOf(failure), evidence: failure.message }
    : hasEnded || deep || !isRead
      ? ({ outcome: 'truncated', evidence: order.holds ? shortfall : OUT_OF_ORDER } as const)
      : null;
  if (setback) findings.push(...unread.map((span) => ({ span, ...setback })));
  if (failure) run.leftAlone.add(labelOf(stream));
  await recordFindings(run, reading, findings.length > 0 ? findings : [{ span: covered, outcome: 'split', evidence }]);
  return reading;
}
