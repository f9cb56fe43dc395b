import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { DAY } from '../../core/duration.js';
import { isoOrNull, isoSpanOf } from '../../core/iso.js';
import { keptFromOf, type LedgerEntry } from '../../core/ledger.js';
import { intersect, type Span, subtract } from '../../core/span.js';
import { finalSpans, spansOf } from '../../coverage/coverage.js';
import type { DatasetContext } from '../../sync/context.js';
import { readLedgers } from '../../sync/read-ledger.js';
import { lifeOfStream, lookbackOf, type Stream } from '../../sync/stream.js';
import type { Summary } from '../../sync/summary.js';
import { byYear, stretchesOf } from './coverage.js';
import type { SourceStatus } from './status.js';

/** A report is handed to others, and any fixed value in a query may be a key. So only placeholders are shown there. */
function publicAddress({ redact }: DatasetConfig, source: SourceConfig): string | null {
  const address = source.url_template || source.path || source.module;
  if (address === undefined) return null;
  return redact(address)
    .replace(/\/\/[^/]*@/, '//')
    .replace(/([?&][^=&]*=)([^&]+)/g, (whole, name: string, value: string) =>
      /^\{[^{}]*\}$/.test(value) ? whole : `${name}…`,
    );
}

/** Complete time that the next update asks for again. Time that the source has stopped serving can gain no records. */
function provisionalSpans(stream: Stream, ledger: readonly LedgerEntry[], lookback: number, now: number): Span[] {
  if (lookback === 0) return [];
  const served = intersect([lifeOfStream(stream, now)], [{ start: keptFromOf(ledger), end: now }]);
  return subtract(intersect(spansOf(ledger, 'complete'), served), finalSpans(ledger, lookback));
}

export interface SourceFacts {
  readonly streams: readonly Stream[];
  readonly listed: Summary;
  readonly records: number;
  /** The rows that the source serves between each two neighbours of the edges. */
  rowsBetween(edges: readonly number[]): Promise<number[]>;
}

export async function sourceStatus(
  { dataset, store, clock }: DatasetContext,
  source: SourceConfig,
  { streams, listed, records, rowsBetween }: SourceFacts,
): Promise<SourceStatus> {
  const now = clock.now();
  const { learned, queryChanged } = await store.sourceState(source);
  const ledgerOf = await readLedgers(store, source, now);
  // An update of a feed reads on until it meets known records, unless the config sets a lookback.
  const lookback = source.kind !== 'archive' && source.lookback === 'auto' ? 0 : await lookbackOf(store, source);
  const [covered, provisional]: [Span[], Span[]] = [[], []];
  let latest = -Infinity;
  for (const stream of queryChanged ? [] : streams) {
    const ledger = ledgerOf(stream);
    for (const { outcome, span, askedAt } of ledger) {
      if (outcome !== 'complete') continue;
      latest = Math.max(latest, askedAt);
      if (span && Number.isFinite(span.start)) covered.push({ start: span.start, end: Math.min(span.end, now) });
    }
    provisional.push(...provisionalSpans(stream, ledger, lookback, now));
  }
  const own = (gaps: Summary['gaps']) => gaps.filter((gap) => gap.source === source.name);
  const stretches = stretchesOf(covered, own(listed.gaps), own(listed.accepted), provisional);
  const years = byYear(stretches, dataset.timezone);
  const lastYear = years.at(-1);
  const counts = lastYear ? await rowsBetween([...years.map(({ start }) => start), lastYear.end]) : [];
  const caps = [learned.rowCap, source.window.row_cap].filter((cap) => cap !== undefined);
  return {
    name: source.name,
    kind: source.kind,
    url: publicAddress(dataset, source),
    partitions: source.partitionNames.length > 0 ? streams.length : null,
    records,
    row_cap: caps.length > 0 ? Math.min(...caps) : null,
    byte_cap: learned.byteCap ?? null,
    keeps: learned.keeps ?? null,
    max_span_days: learned.maxSpan ? Number((learned.maxSpan / DAY).toFixed(2)) : null,
    last_complete_at: isoOrNull(latest),
    coverage: stretches.map(({ start, end, state }) => ({
      ...isoSpanOf({ start, end }),
      ...(state === 'provisional' ? { outcome: 'complete', provisional: true } : { outcome: state }),
    })),
    years: years.map(({ year }, index) => ({ year, records: counts[index] ?? 0 })),
  };
}
