import type { SourceConfig } from '../config/dataset.js';
import type { Span } from '../core/span.js';
import type { Budget } from '../source/http/budget.js';
import { budgetOf, timeUpSignal } from './budget/budget-of.js';
import { fetchPasses, planWithinBudget } from './budget/fetch-within-budget.js';
import { compareWithStored } from './compare-source.js';
import { conclude } from './conclude.js';
import type { DatasetContext } from './context.js';
import { checkFailOn } from './fail-on.js';
import type { RunSelection } from './options.js';
import { partitionWarnings } from './partitions/parents.js';
import { planStreams } from './run-plan.js';
import type { RunMode } from './strategies/strategy.js';
import type { Summary } from './summary.js';
import { withRun } from './with-run.js';

/** Fetches the gaps and the provisional spans of a range. Without `from`, it is an update. */
export const runDataset = (context: DatasetContext, options: RunSelection): Promise<Summary> =>
  execute(context, options, 'run');

export const repairGaps = (context: DatasetContext, options: RunSelection): Promise<Summary> =>
  execute(context, options, 'gaps');

/** Asks again for just these spans, as far as any run has asked for them. */
export const refetchSpans = (
  context: DatasetContext,
  spans: readonly Span[],
  source?: string,
  partition?: RunSelection['partition'],
): Promise<Summary> => execute(context, { source, partition }, spans);

/** Plans the run, and makes the config's fingerprints the stored ones. `requests` went into comparing changed sources. */
async function planAndAdopt(context: DatasetContext, options: RunSelection, mode: RunMode, now: number) {
  const { store } = context;
  let plan = await planStreams(context, options, mode, now);
  await store.prepare();
  let requests = 0;
  const differing: SourceConfig[] = [];
  for (const { source, keepsCoverage } of options.keepCoverage ? [] : plan.changed) {
    const { change } = await store.sourceState(source);
    if (!keepsCoverage || !change) continue;
    const compared = await compareWithStored(context, source, change);
    requests += compared.requests;
    if (!compared.isSame) differing.push(source);
  }
  if (differing.length > 0) plan = await planStreams(context, options, mode, now, differing);
  for (const { source, keepsCoverage } of plan.changed) await store.adoptQuery(source, keepsCoverage);
  return { plan, requests };
}

/** Does the work under the dataset's lease. A wait for another run ends with a `BudgetSpent` when the time is up. */
async function withLeaseInTime<T>(
  { store, signal, emit, budget, clock }: DatasetContext & { readonly budget: Budget },
  purpose: string,
  work: () => Promise<T>,
): Promise<T> {
  const ended = new AbortController();
  const waiting = AbortSignal.any([signal, timeUpSignal(budget, clock, ended.signal)]);
  try {
    return await store.withLease({ purpose, signal: waiting, emit }, work);
  } finally {
    ended.abort();
  }
}

/** One run: take the dataset's lease, plan the streams, fetch and settle, and record how it ended. */
async function execute(given: DatasetContext, options: RunSelection, mode: RunMode): Promise<Summary> {
  checkFailOn(options.failOn);
  const context = { ...given, budget: given.budget ?? budgetOf(options, given.clock) };
  const { store } = context;
  const purpose = JSON.stringify([mode, options.from, options.to, options.source, options.partition, options.refetch]);

  return withLeaseInTime(context, purpose, async () => {
    const now = context.clock.now();
    const clockWarning = await store.checkClock?.(context.env.BACKFILL_TRUST_CLOCK === '1');
    const adopted = await planAndAdopt(context, options, mode, now);
    const plan = await planWithinBudget(context, adopted.plan, options, mode, now);

    return withRun(context, plan, options, now, async (run) => {
      if (clockWarning) run.tally.warn(clockWarning);
      for (const warning of partitionWarnings(plan.sources)) run.tally.warn(warning);
      await fetchPasses({ ...run, rereadsDetails: options.refetch }, plan);
      const reachesNow = mode === 'run' && adopted.plan.range.end >= now;
      const summary = await conclude(run, plan, options, { reachesNow, requestsBefore: adopted.requests });
      const { complete, requests, warnings } = summary;
      await store.endRun(run.id, { complete, requests, warnings, isUpdate: reachesNow && !options.partition?.length });
      return summary;
    });
  });
}
