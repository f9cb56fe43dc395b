// A later source only fills in for the first. A record that the first still lacks in final time may be stored twice.
import { backfill, phrase } from '../core/command-line.js';
import type { Warning } from '../core/events.js';
import { ALL_TIME, intersect, type Span } from '../core/span.js';
import { finalSpans, spansOf } from '../coverage/coverage.js';
import type { DatasetContext } from './context.js';
import { readLedgers } from './read-ledger.js';
import { lookbackOf, streamsOf } from './stream.js';

type Reading = Pick<DatasetContext, 'dataset' | 'store' | 'clock'>;

/** The time that the first source has covered for good, in all its partitions. */
export async function finalTimeOfFirst({ dataset, store, clock }: Reading): Promise<Span[]> {
  const [first] = dataset.sources;
  if (!first?.coversTime) return [];
  const lookback = await lookbackOf(store, first);
  const ledgerOf = await readLedgers(store, first, clock.now());
  let common = first.partitions.length > 0 ? [ALL_TIME] : [];
  for (const stream of streamsOf(first)) {
    const ledger = ledgerOf(stream);
    common = intersect(common, intersect(finalSpans(ledger, lookback), spansOf(ledger, 'complete')));
  }
  return common;
}

/** For each later source that has any, how many records only it has in that time. */
export async function countUnmatched(context: Reading): Promise<{ source: string; records: number }[]> {
  const later = context.dataset.sources.slice(1);
  const spans = later.length > 0 ? await finalTimeOfFirst(context) : [];
  const counts = [];
  for (const { name } of spans.length > 0 ? later : [])
    counts.push({ source: name, records: await context.store.review.countRecords({ sources: [name], spans }) });
  return counts.filter(({ records }) => records > 0);
}

export const unmatchedWarnings = async (context: Reading): Promise<Warning[]> =>
  (await countUnmatched(context)).map(({ source, records }) => ({
    code: 'unmatched_records',
    message: `${source}: ${records.toLocaleString('en-US')} of its records ${records === 1 ? 'is' : 'are'} not in ${context.dataset.sources[0]?.name}, although that source's time is final there. They are kept, and may be stored twice under two keys.`,
    remedy: phrase`List them with ${backfill('reconcile')}.`,
  }));
