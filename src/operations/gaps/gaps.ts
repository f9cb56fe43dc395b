import { backfill, phrase } from '../../core/command-line.js';
import { parseRange } from '../../core/period.js';
import { intersection } from '../../core/span.js';
import type { DatasetContext } from '../../sync/context.js';
import type { GapOptions } from '../../sync/options.js';
import { partitionWarnings } from '../../sync/partitions/parents.js';
import { rangeEverAsked, withinEverAsked } from '../../sync/run-plan.js';
import { selectStreams } from '../../sync/select-streams.js';
import { sourcesNamed } from '../../sync/stream.js';
import { coverageOfStreams } from '../../sync/stream-coverage.js';
import { type ReviewScope, reviewLedger } from '../../sync/summarize.js';
import type { Summary } from '../../sync/summary.js';

async function scopeOf({ dataset, store, clock }: DatasetContext, options: GapOptions): Promise<ReviewScope> {
  const now = clock.now();
  const sources = sourcesNamed(dataset, options.source);
  const runs = await store.runs();
  const ever = rangeEverAsked(runs);
  const range = withinEverAsked(parseRange(options, dataset.timezone, now), ever, now);
  const latest = runs.at(-1);
  const asked = latest
    ? await store.refetchRequests({ run: latest.id, allowWithdrawals: false, sources: sources.map(({ name }) => name) })
    : [];
  const questions = asked.filter(({ span }) => !span || intersection(span, range));
  const streams = selectStreams(dataset, options);
  return { streams: ever ? streams : [], range, now, run: null, questions, selection: options };
}

/** Lists the gaps from the ledger. It sends no request and writes nothing. */
export async function listGaps(context: DatasetContext, options: GapOptions): Promise<Summary> {
  const { dataset, store } = context;
  const sources = sourcesNamed(dataset, options.source);
  const changed = new Set<string>();
  for (const source of sources) if ((await store.sourceState(source)).queryChanged) changed.add(source.name);
  // Ledger rows from before the source's request changed do not count as coverage.
  const ledgers: typeof store.ledgers = async (source) =>
    changed.has(source.name) ? new Map() : store.ledgers(source);
  const reviewed = await reviewLedger({ ...context, store: { ...store, ledgers } }, await scopeOf(context, options));
  return {
    dataset: dataset.name,
    complete: reviewed.repair.length === 0,
    requests: 0,
    ...reviewed,
    records: { new: 0, unchanged: 0, amended: 0, withdrawn: 0 },
    sources: sources.map(({ name }) => ({ name, total: null })),
    warnings: [
      ...partitionWarnings(sources),
      ...[...changed].map((name) => ({
        code: 'query_changed',
        message: `${name}: its request has changed, so nothing counts as covered.`,
        remedy: phrase`Run ${backfill('--from', 'DATE')}, or ${backfill('--keep-coverage')}`,
      })),
    ],
  };
}

/** Marks the gaps as accepted, with the user's reason. Time that was never requested stays a gap. */
export async function acceptGaps(context: DatasetContext, options: GapOptions, reason: string): Promise<Summary> {
  const { store } = context;
  const { streams, range, now } = await scopeOf(context, options);
  const run = (await store.runs()).at(-1)?.id ?? 0;
  if (streams.length > 0) await store.prepare();
  for await (const { stream, coverage } of coverageOfStreams(context, streams, range, now)) {
    const { gaps, unconfirmed } = coverage;
    for (const { span } of [...gaps, ...unconfirmed].filter(({ outcome }) => outcome !== 'not_tried')) {
      const finding = { outcome: 'accepted', evidence: reason } as const;
      const writer = await store.beginAnswer({ stream: stream.name, run, coveredBefore: [] });
      await writer.finish({ span, served: 0, finding });
    }
  }
  return listGaps(context, options);
}
