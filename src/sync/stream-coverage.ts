// Gaps are what is owed minus what is covered. `covers` and a retention limit what is asked for, never what is owed.

import type { SourceConfig } from '../config/dataset.js';
import type { LedgerEntry } from '../core/ledger.js';
import { keptFromOf } from '../core/ledger.js';
import type { Span } from '../core/span.js';
import { ALL_TIME, hull, intersect, intersection, subtract } from '../core/span.js';
import type { Coverage } from '../coverage/coverage.js';
import { lifeOf, spansOf } from '../coverage/coverage.js';
import type { DatasetContext } from './context.js';
import { readLedgers } from './read-ledger.js';
import { strategyOf } from './strategies/index.js';
import type { Stream } from './stream.js';
import { streamsOf } from './stream.js';

const OUT_OF_REACH = 'the source no longer serves this time, and it was not fetched while it did';

/** The part of a range that a stream owes. With no start named, a feed begins where its first update did. */
export function owedRange(
  { source, lifetime }: Stream,
  ledger: readonly LedgerEntry[],
  range: Span,
  now: number,
): Span | null {
  if (!source.coversTime) return null;
  const asked = ledger.flatMap(({ span, outcome }) =>
    span && outcome !== 'check' && outcome !== 'split' ? [span] : [],
  );
  const start = Number.isFinite(range.start) ? range.start : (hull(asked)?.start ?? Infinity);
  return intersection({ start, end: Math.min(range.end, now) }, lifetime);
}

export interface StreamCoverage {
  readonly stream: Stream;
  readonly ledger: readonly LedgerEntry[];
  readonly coverage: Coverage;
}

/** The ledger and coverage of each stream, with one read for each source. */
export async function* coverageOfStreams(
  context: DatasetContext,
  streams: readonly Stream[],
  range: Span,
  now: number,
): AsyncGenerator<StreamCoverage> {
  for (const source of new Set(streams.map((stream) => stream.source))) {
    const ledgerOf = await readLedgers(context.store, source, now);
    let byOthers: Promise<Span[]> | undefined;
    const provided = () => {
      byOthers ??= providedByOthers(context, source, now);
      return byOthers;
    };
    for (const stream of streams.filter((each) => each.source === source)) {
      const ledger = ledgerOf(stream);
      yield { stream, ledger, coverage: await streamCoverage(stream, ledger, range, now, provided) };
    }
  }
}

/** What a stream's ledger leaves open of a range. Time that its source no longer serves is a gap unless another source has it. */
async function streamCoverage(
  stream: Stream,
  ledger: readonly LedgerEntry[],
  range: Span,
  now: number,
  provided: () => Promise<Span[]>,
): Promise<Coverage> {
  const coverage = strategyOf(stream.source).coverage(ledger, owedRange(stream, ledger, range, now));
  const lost = { start: -Infinity, end: Math.max(lifeOf(stream.source, now).start, keptFromOf(ledger)) };
  const unreachable = intersect(
    coverage.gaps.flatMap(({ span }) => span ?? []),
    [lost],
  );
  if (unreachable.length === 0) return coverage;
  const holes = subtract(unreachable, await provided());
  const reachable = coverage.gaps.flatMap((gap) =>
    subtract(gap.span ? [gap.span] : [], [lost]).map((span) => ({ ...gap, span })),
  );
  const gaps = holes.map((span) => ({ span, outcome: 'truncated' as const, reason: OUT_OF_REACH, isOutOfReach: true }));
  return { ...coverage, gaps: [...gaps, ...reachable] };
}

/** The time that other sources have covered in all their partitions, or can be asked for and so answer for themselves. */
async function providedByOthers({ dataset, store }: DatasetContext, own: SourceConfig, now: number): Promise<Span[]> {
  const provided: Span[] = [];
  for (const source of dataset.sources.filter((other) => other !== own && other.coversTime)) {
    let common = source.partitions.length > 0 ? [ALL_TIME] : [];
    const ledgerOf = await readLedgers(store, source, now);
    for (const stream of streamsOf(source)) {
      const ledger = ledgerOf(stream);
      const reach = intersection(lifeOf(source, now), { start: keptFromOf(ledger), end: now });
      const unlived = subtract([source.lifetime], [stream.lifetime]);
      common = intersect(common, [...spansOf(ledger, 'complete'), ...(reach ? [reach] : []), ...unlived]);
    }
    provided.push(...common);
  }
  return provided;
}
