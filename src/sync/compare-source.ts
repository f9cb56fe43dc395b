// A source at another host keeps its coverage only if it serves what is stored.
import type { SourceConfig } from '../config/dataset.js';
import { backfill, phrase } from '../core/command-line.js';
import { CannotRunError } from '../core/errors.js';
import { toTime, toUnits } from '../core/grid.js';
import { keptFromOf } from '../core/ledger.js';
import type { Row } from '../core/row.js';
import { contains, encloses, intersect, intersection, type Span } from '../core/span.js';
import { finalSpans, spansOf } from '../coverage/coverage.js';
import { openSources, type Sources } from '../source/open-sources.js';
import { readAnswer } from '../source/read-answer.js';
import type { SourceChange } from '../store/store.js';
import type { DatasetContext } from './context.js';
import { lifeOfStream, lookbackOf, type Stream, streamsOf, widestWindow } from './stream.js';

const MOST_STREAMS = 3;
/** About how many stored rows a sample's window holds. Few sources cut an answer this small. */
const SAMPLE_ROWS = 40;
/** The share of a window's stored rows that must come back unchanged. The rest may be amended or withdrawn. */
const LEAST_EQUAL = 0.8;
/** How far a feed is read to get past the rows that are new. */
const MOST_FEED_PAGES = 10;

interface Sample {
  readonly stream: Stream;
  /** Null for a feed or a catalogue. */
  readonly span: Span | null;
  /** No update asks for this time again. */
  readonly isFinal: boolean;
}

/** Narrow windows with stored rows, at the start, the middle and the end of the stream's coverage. */
async function samplesOf({ store }: DatasetContext, stream: Stream, now: number): Promise<Sample[]> {
  const { source, grid, name } = stream;
  if (!source.hasWindows)
    return (await store.countServed(name, null)) > 0 ? [{ stream, span: null, isFinal: false }] : [];
  const ledger = await store.ledger(name);
  const complete = intersect(spansOf(ledger, 'complete'), [lifeOfStream(stream, now)]).flatMap(
    (span) => intersection(span, { start: keptFromOf(ledger), end: Infinity }) ?? [],
  );
  const final = intersect(complete, finalSpans(ledger, await lookbackOf(store, source)));
  const covered = final.length > 0 ? final : complete;
  const [start, end] = [covered[0]?.start, covered.at(-1)?.end];
  if (start === undefined || end === undefined) return [];
  const { learned } = await store.sourceState(source);
  const samples = new Map<number, Sample>();
  for (const near of [start, (start + end) / 2, end]) {
    const known = await store.knownTimes(name, near, SAMPLE_ROWS);
    const within = covered.find((span) => known.some((time) => contains(span, time)));
    const times = known.filter((time) => within && contains(within, time));
    if (times[0] === undefined) continue;
    const units = toUnits(grid, { start: times[0], end: (times.at(-1) ?? times[0]) + 1 });
    // The last unit is left out, since it may have many more rows than were counted.
    const width = Math.min(Math.max(1, units.end - units.start - 1), widestWindow(source, learned.maxSpan));
    const span = toTime(grid, { start: units.start, end: units.start + width });
    samples.set(span.start, { stream, span, isFinal: final.some((each) => encloses(each, span)) });
  }
  return [...samples.values()];
}

/** The rows of a large answer are compared in batches of this many. */
const MOST_WAITING = 20_000;

/** `rows` counts the served rows that lie in the span. Those that are `waiting` are not yet in `equal` or `unknown`. */
const nothingSeen = () => ({ served: 0, rows: 0, equal: 0, unknown: 0, waiting: [] as Row[] });

async function agrees(context: DatasetContext, sources: Sources, change: SourceChange, sample: Sample) {
  const { stream, span, isFinal } = sample;
  const { source, partition } = stream;
  let seen = nothingSeen();
  const count = async () => {
    const { equal, unknown } = await change.recognise(seen.waiting);
    seen = { ...seen, waiting: [], equal: seen.equal + equal, unknown: seen.unknown + unknown };
  };
  // Without a span, each page is judged by itself.
  let wasFamiliar = false;
  const isFamiliar = () => wasFamiliar || (!span && seen.rows > 0 && 2 * seen.equal >= seen.rows);
  const sink = {
    restart() {
      seen = nothingSeen();
    },
    async append(page: readonly Row[], continues = false) {
      if (!continues) wasFamiliar = isFamiliar();
      if (!span && !continues) seen = nothingSeen();
      const rows = page.filter(({ at }) => !span || at === null || contains(span, at));
      seen = {
        ...seen,
        served: seen.served + page.length,
        rows: seen.rows + rows.length,
        waiting: seen.waiting.concat(rows),
      };
      if (seen.waiting.length >= (span ? MOST_WAITING : 1)) await count();
    },
  };
  const paging = span ? {} : { maxPages: source.isReadToEnd ? 1 : MOST_FEED_PAGES, hasEnough: isFamiliar };
  const { failure, cut, total } = await readAnswer(sources.of(source), { span, partition, ...paging }, sink);
  if (isFamiliar()) return true;
  if (failure) {
    throw new CannotRunError(
      phrase`Source "${source.name}" has changed (${change.parts.join(', ')}), and could not be compared with what is stored: ${context.dataset.redact(failure.message)}. Try again, or run ${backfill('--keep-coverage')} if it serves the same records.`,
    );
  }
  if (!span) return false;
  await count();
  const { equal, unknown, served, rows } = seen;
  const { learned } = await context.store.sourceState(source);
  const cap = Math.min(source.window.row_cap ?? Infinity, learned.rowCap ?? Infinity);
  const isCut = cut !== null || served >= cap || served < (total ?? 0);
  const expected = isCut ? rows : await context.store.countServed(stream.name, span);
  return equal > 0 && equal >= LEAST_EQUAL * expected && !(isFinal && unknown > 0);
}

/** Asks the source for a few stored windows, and stores nothing. With no row to compare, it does not agree. */
export async function compareWithStored(context: DatasetContext, source: SourceConfig, change: SourceChange) {
  const byStream: Sample[][] = [];
  for (const stream of streamsOf(source)) {
    if (byStream.length === MOST_STREAMS) break;
    const samples = await samplesOf(context, stream, context.clock.now());
    if (samples.length > 0) byStream.push(samples);
  }
  const sources = openSources({ ...context, pacer: context.dispatcher?.pacer }, context.clients);
  try {
    let isSame = byStream.length > 0;
    for (const sample of byStream.flat()) isSame &&= await agrees(context, sources, change, sample);
    return { isSame, requests: sources.requests() };
  } finally {
    await sources.close();
  }
}
