import type { Source } from '../config/dataset.js';
import { UsageError } from '../model/errors.js';
import type { LedgerEntry } from '../model/ledger.js';
import { parseRange } from '../model/period.js';
import { hull, intersect, intersection, type Span, subtract, union } from '../model/span.js';
import { catalogueStanding, finalSpans, lifeOf, spansOf, standingOf } from '../plan/coverage.js';
import { autoLookback } from '../plan/lookback.js';
import type { RunRecord, Store } from '../store/store.js';
import type { RunOptions } from './options.js';
import type { Session } from './session.js';
import { type Stream, sourcesNamed, streamsOf } from './stream.js';

/** What one stream is asked in a run. */
export interface Assignment {
  readonly stream: Stream;
  /** As it was before the run. */
  readonly ledger: readonly LedgerEntry[];
  /** Ascending. A catalogue that is to be read, and a feed that has never been, want all time. */
  readonly wanted: readonly Span[];
  /** With `lookback: auto` on an update: the range in which to look for records that came later still. */
  readonly followsLateness: Span | null;
}

export interface Brief {
  /** Its start is infinite where no run has named one. */
  readonly range: Span;
  readonly sources: readonly Source[];
  /** Those whose query is not the one that their ledger was made with. */
  readonly changed: readonly Source[];
  readonly assignments: readonly Assignment[];
}

/** A run asks for gaps and provisional time, `gaps` for gaps alone, and a repair for just these spans. */
export type Mission = 'run' | 'gaps' | readonly Span[];

export const ALL_TIME: Span = { start: -Infinity, end: Infinity };

export const lookbackOf = async (store: Store, source: Source): Promise<number> =>
  source.lookback === 'auto' ? autoLookback(await store.lateness(source)) : source.lookback;

/** From the first to the last instant that any run set out to cover. Null before the first run. */
export function rangeEverAsked(runs: readonly RunRecord[]): Span | null {
  const all = hull(
    runs
      .filter(({ askedStart, askedEnd }) => askedStart !== askedEnd)
      .map(({ askedStart, askedEnd }) => ({ start: askedStart ?? Infinity, end: askedEnd })),
  );
  return all && { start: Number.isFinite(all.start) ? all.start : -Infinity, end: all.end };
}

/** Empty where they do not meet. */
export const withinEverAsked = (range: Span, ever: Span | null, now: number): Span =>
  (ever && intersection(range, ever)) ?? { start: now, end: now };

/** The part of a range in which a stream can have gaps. With no start named, a feed begins where its first update did. */
export function rangeFor({ source }: Stream, ledger: readonly LedgerEntry[], range: Span, now: number): Span | null {
  const first =
    hull(ledger.flatMap(({ span, outcome }) => (span && outcome !== 'check' && outcome !== 'split' ? [span] : [])))
      ?.start ?? Infinity;
  return intersection(
    { start: Number.isFinite(range.start) ? range.start : first, end: range.end },
    lifeOf(source, now),
  );
}

/** Decides what a run will ask for. It reads the store, and writes nothing. */
export async function briefFor(
  { dataset, store }: Session,
  options: RunOptions,
  mission: Mission,
  now: number,
): Promise<Brief> {
  const sources = sourcesNamed(dataset, options.source);
  const named = parseRange(options, dataset.timezone, now);
  const ever = rangeEverAsked(await store.runs());
  const range =
    mission === 'run'
      ? { start: options.from === undefined ? (ever?.start ?? -Infinity) : named.start, end: Math.min(named.end, now) }
      : withinEverAsked(named, ever, now);
  if (mission === 'run') checkRange(range, sources, options);

  const changed: Source[] = [];
  const assignments: Assignment[] = [];
  for (const source of sources) {
    const { queryChanged } = await store.sourceState(source);
    const isVoid = queryChanged && !options.keepCoverage;
    if (isVoid && source.kind !== 'catalogue' && (mission !== 'run' || options.from === undefined)) {
      throw new UsageError(
        `The request of source "${source.name}" has changed, so its ledger no longer says what is covered. Start it afresh with \`backfill --from DATE\`, or keep the ledger with \`backfill --keep-coverage\`.`,
      );
    }
    if (queryChanged) changed.push(source);
    const lookback = await lookbackOf(store, source);
    for (const stream of streamsOf(source)) {
      const ledger = isVoid ? [] : await store.ledger(stream.name);
      const own = rangeFor(stream, ledger, range, now);
      const wanted = wantedOf(stream, ledger, own, mission, { lookback, refetch: options.refetch ?? false, now });
      const asksAgain =
        mission === 'run' && !options.refetch && intersect(wanted.slice(-1), spansOf(ledger, 'complete')).length > 0;
      assignments.push({
        stream,
        ledger,
        wanted,
        followsLateness: source.lookback === 'auto' && asksAgain ? own : null,
      });
    }
  }
  return { range, sources, changed, assignments };
}

function checkRange(range: Span, sources: readonly Source[], { from, to }: RunOptions): void {
  if (range.start === -Infinity && sources.some(({ kind }) => kind === 'archive')) {
    throw new UsageError(
      'Nothing has been fetched yet. Say where to start with --from, as in `backfill --from 2020-01-01`.',
    );
  }
  if (range.start < range.end) return;
  throw new UsageError(
    from === undefined
      ? `--to ${to ?? 'today'} is before the first day that was ever asked for. Add --from.`
      : `--from ${from} is in the future. Name a day up to today.`,
  );
}

function wantedOf(
  { source }: Stream,
  ledger: readonly LedgerEntry[],
  range: Span | null,
  mission: Mission,
  { lookback, refetch, now }: { lookback: number; refetch: boolean; now: number },
): Span[] {
  if (source.kind === 'catalogue')
    return mission !== 'gaps' || catalogueStanding(ledger).gaps.length > 0 ? [ALL_TIME] : [];
  const isNewFeed = source.kind === 'feed' && !range && mission === 'run' && ledger.length === 0;
  if (!range) return isNewFeed && lifeOf(source, now).end === now ? [ALL_TIME] : [];
  if (mission === 'gaps') return union(standingOf(ledger, range).gaps.flatMap(({ span }) => span ?? []));
  if (mission !== 'run') return intersect(mission, [range]);
  return refetch ? [range] : subtract([range], finalSpans(ledger, lookback));
}
