import { DAY } from '../../core/duration.js';
import { latenessAt, recordsIn } from '../../coverage/lookback.js';
import type { DatasetContext } from '../../sync/context.js';
import type { LagResult } from '../../sync/results.js';
import { lookbackOf } from '../../sync/stream.js';

/** The first day of each bar of the histogram. */
const BARS = [0, 1, 2, 4, 8, 15, 31, 61, 91, 181, 366];

export async function measureLag({ dataset, store }: DatasetContext): Promise<LagResult> {
  const sources: LagResult['sources'][number][] = [];
  for (const source of dataset.sources) {
    const buckets = await store.lateness(source);
    const samples = recordsIn(buckets);
    const percentile = (share: number) => latenessAt(buckets, Math.ceil(share * samples));
    const latest = percentile(1);
    const histogram = BARS.filter((first) => first <= (latest ?? -1)).map((first, index) => {
      const last = (BARS[index + 1] ?? (latest ?? 0) + 1) - 1;
      return {
        from_days: first,
        to_days: last,
        records: recordsIn(buckets.filter(({ days }) => first <= days && days <= last)),
      };
    });
    sources.push({
      name: source.name,
      samples,
      p50_days: percentile(0.5),
      p90_days: percentile(0.9),
      p99_days: percentile(0.99),
      max_days: latest,
      lookback_days: (await lookbackOf(store, source)) / DAY,
      histogram,
    });
  }
  return { lookback_days: Math.max(...sources.map(({ lookback_days }) => lookback_days)), sources };
}
