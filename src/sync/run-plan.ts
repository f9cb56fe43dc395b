import type { SourceConfig } from '../config/dataset.js';
import { backfill, phrase } from '../core/command-line.js';
import { UsageError } from '../core/errors.js';
import { keptFromOf } from '../core/ledger.js';
import { parseRange } from '../core/period.js';
import type { Span } from '../core/span.js';
import { hull, intersect, intersection } from '../core/span.js';
import { spansOf } from '../coverage/coverage.js';
import type { RunRecord } from '../store/store.js';
import type { DatasetContext } from './context.js';
import type { RunSelection } from './options.js';
import { readLedgers } from './read-ledger.js';
import { chosenValues, selectStreams } from './select-streams.js';
import { strategyOf } from './strategies/index.js';
import type { RunMode, StreamPlan } from './strategies/strategy.js';
import { lifeOfStream, lookbackOf, sourcesNamed } from './stream.js';
import { owedRange } from './stream-coverage.js';
export interface RunPlan {
  /** The start is infinite where no run has named one. */
  readonly range: Span;
  readonly sources: readonly SourceConfig[];
  /** The sources whose fingerprint is not the one that their ledger was made with. */
  readonly changed: readonly { readonly source: SourceConfig; readonly keepsCoverage: boolean }[];
  readonly streams: readonly StreamPlan[];
}

/** From the first to the last instant that any run set out to cover. Null before the first run. */
export function rangeEverAsked(runs: readonly RunRecord[]): Span | null {
  const all = hull(
    runs
      .filter(({ askedStart, askedEnd }) => askedStart !== askedEnd)
      .map(({ askedStart, askedEnd }) => ({ start: askedStart ?? Infinity, end: askedEnd })),
  );
  return all && { start: Number.isFinite(all.start) ? all.start : -Infinity, end: all.end };
}

/** The part of a range that some run has asked for. It is empty where there is none. */
export const withinEverAsked = (range: Span, ever: Span | null, now: number): Span =>
  (ever && intersection(range, ever)) ?? { start: now, end: now };

/**
 * Decides what a run will ask for. It reads the store, and writes nothing. `differing` are the sources that were compared
 * with what is stored, and serve other rows.
 */
export async function planStreams(
  { dataset, store }: DatasetContext,
  options: RunSelection,
  mode: RunMode,
  now: number,
  differing: readonly SourceConfig[] = [],
): Promise<RunPlan> {
  const chosen = selectStreams(dataset, options);
  const isNarrowed = chosenValues(options).size > 0;
  const sources = sourcesNamed(dataset, options.source).filter(
    (source) => !isNarrowed || chosen.some((stream) => stream.source === source),
  );
  const named = parseRange(options, dataset.timezone, now);
  const ever = rangeEverAsked(await store.runs());
  const range =
    mode === 'run'
      ? { start: options.from === undefined ? (ever?.start ?? -Infinity) : named.start, end: Math.min(named.end, now) }
      : withinEverAsked(named, ever, now);
  if (mode === 'run') checkRange(range, sources, options);
  const { refetch = false } = options;
  const isDeep = mode !== 'run' || options.from !== undefined;

  const changed: RunPlan['changed'][number][] = [];
  const streams: StreamPlan[] = [];
  for (const source of sources) {
    const { queryChanged, change } = await store.sourceState(source);
    const isVoid = (queryChanged || differing.includes(source)) && !options.keepCoverage;
    if (isVoid && source.coversTime && (mode !== 'run' || options.from === undefined)) {
      throw new UsageError(
        phrase`The request of source "${source.name}" has changed (${change?.parts.join(', ') ?? ''})${queryChanged ? '' : ' and gives other rows than are stored'}, so its ledger no longer says what is covered. Start it afresh with ${backfill('--from', 'DATE')}, or keep the ledger with ${backfill('--keep-coverage')}.`,
      );
    }
    if (change) changed.push({ source, keepsCoverage: !isVoid });
    const lookback = await lookbackOf(store, source);
    const ledgerOf = await readLedgers(store, source, now);
    for (const stream of chosen.filter((each) => each.source === source)) {
      const ledger = isVoid ? [] : ledgerOf(stream);
      const owed = owedRange(stream, ledger, range, now);
      const own = owed && intersection(owed, lifeOfStream(stream, now));
      const living = stream.partition.lifetime ? { ...source, lifetime: stream.lifetime } : source;
      const wanted = strategyOf(source).wanted({
        source: living,
        ledger,
        range: own,
        mode,
        lookback,
        refetch,
        isDeep,
        now,
      });
      const asksAgain =
        mode === 'run' && !refetch && intersect(wanted.slice(-1), spansOf(ledger, 'complete')).length > 0;
      streams.push({
        stream,
        ledger,
        wanted,
        isDeep,
        followsLateness:
          source.lookback === 'auto' && asksAgain && own
            ? intersection(own, { start: keptFromOf(ledger), end: now })
            : null,
      });
    }
  }
  return { range, sources, changed, streams };
}

function checkRange(range: Span, sources: readonly SourceConfig[], { from, to }: RunSelection): void {
  if (range.start === -Infinity && sources.some(({ hasWindows }) => hasWindows)) {
    throw new UsageError(
      phrase`Nothing has been fetched yet. Say where to start with --from, as in ${backfill('--from', '2020-01-01')}.`,
    );
  }
  if (range.start < range.end) return;
  throw new UsageError(
    from === undefined
      ? `--to ${to ?? 'today'} is before the first day that was ever asked for. Add --from.`
      : `--from ${from} is in the future. Name a day up to today.`,
  );
}
