import type { SourceConfig } from '../config/dataset.js';
import { backfill, spellCommand } from '../core/command-line.js';
import { UsageError } from '../core/errors.js';
import type { ProgressEvent } from '../core/events.js';
import type { Span } from '../core/span.js';
import { openSources } from '../source/open-sources.js';
import { compareWithStored } from './compare-source.js';
import type { DatasetContext, RunContext } from './context.js';
import { recallHabits, rememberHabits } from './habits.js';
import { heldRowWarnings, recordRetentions, unconfirmedByHolds } from './held-rows.js';
import type { RunSelection } from './options.js';
import { partitionWarnings } from './partitions/parents.js';
import type { RunPlan } from './run-plan.js';
import { planStreams } from './run-plan.js';
import { settleRun } from './settle.js';
import { staleSourceWarnings } from './stale-sources.js';
import { strategyOf } from './strategies/index.js';
import type { RunMode } from './strategies/strategy.js';
import { isoOf, reviewLedger } from './summarize.js';
import type { Plan, Summary } from './summary.js';
import { Tally } from './tally.js';
/** Fetches the gaps and the provisional spans of a range. Without `from`, it is an update. */
export const runDataset = (context: DatasetContext, options: RunSelection): Promise<Summary> =>
  execute(context, options, 'run');

export const repairGaps = (context: DatasetContext, options: RunSelection): Promise<Summary> =>
  execute(context, options, 'gaps');

/** Asks again for just these spans, as far as any run has asked for them. */
export const refetchSpans = (context: DatasetContext, spans: readonly Span[], source?: string): Promise<Summary> =>
  execute(context, { source }, spans);

/** The windows that a run would begin with. */
export async function planRun(context: DatasetContext, options: RunSelection): Promise<Plan> {
  const now = context.clock.now();
  const windows: Plan['windows'][number][] = [];
  for (const { stream, wanted } of (await planStreams(context, options, 'run', now)).streams) {
    const { learned } = await context.store.sourceState(stream.source);
    for (const { start, end } of wanted.flatMap((span) =>
      strategyOf(stream.source).firstWindows(stream, span, learned),
    )) {
      const isDated = Number.isFinite(start);
      windows.push({
        ...stream.name,
        start: isDated ? isoOf(start) : null,
        end: isDated ? isoOf(Math.min(end, now)) : null,
      });
    }
  }
  return { dataset: context.dataset.name, windows };
}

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

/** One run: plan the streams, fetch each source, settle amendments and withdrawals, and sum up from the ledger. */
async function execute(context: DatasetContext, options: RunSelection, mode: RunMode): Promise<Summary> {
  const { store, dataset } = context;
  const now = context.clock.now();
  const clockWarning = await store.checkClock?.(context.env.BACKFILL_TRUST_CLOCK === '1');
  const { plan, requests } = await planAndAdopt(context, options, mode, now);

  return withRun(context, plan, now, async (run) => {
    const { range, sources } = plan;
    const { tally } = run;
    if (clockWarning) tally.warn(clockWarning);
    for (const warning of partitionWarnings(sources)) tally.warn(warning);
    // In the order of their rank, so that a later source fills in only what the earlier ones lack.
    for (const source of sources) {
      await strategyOf(source).fetch(
        { ...run, rereadsDetails: options.refetch },
        plan.streams.filter(({ stream }) => stream.source === source),
      );
    }
    // Counted before settling, which looks at rows that the run did not set out to ask for.
    const unchanged = tally.countUnchanged();
    const streams = plan.streams.map(({ stream }) => stream);
    const settled = await settleRun(run, streams, {
      run: run.id,
      allowWithdrawals: options.allowWithdrawals ?? false,
      sources: sources.map(({ name }) => name),
    });
    await recordRetentions(run, plan.streams, settled.retentions);
    await rememberHabits(run, sources);
    if (settled.misfits.length > 0) throw new UsageError(settled.misfits.join('\n'));

    const stale = mode === 'run' && range.end >= now ? await staleSourceWarnings(run, sources) : [];
    for (const warning of [...settled.warnings, ...heldRowWarnings(settled.held, dataset.timezone), ...stale])
      tally.warn(warning);
    const { repair, ...reviewed } = await reviewLedger(context, {
      streams,
      range,
      now,
      run: run.id,
      questions: settled.open,
      selection: options,
      held: unconfirmedByHolds(settled.held),
    });
    const isHeldBack = settled.held.some(({ hold }) => hold === 'mass');
    return {
      dataset: dataset.name,
      complete: repair.length === 0 && !isHeldBack && stale.length === 0,
      requests: requests + requestsOf(run),
      ...reviewed,
      records: { ...settled.records, unchanged },
      sources: sources.map(({ name }) => tally.totalOf(name)),
      warnings: tally.warnings,
      repair: isHeldBack ? [...repair, spellCommand(backfill('gaps', '--allow-withdrawals'), context.target)] : repair,
    };
  });
}

const requestsOf = ({ sources, dispatcher }: Pick<RunContext, 'sources' | 'dispatcher'>) =>
  sources.requests() + (dispatcher?.requests() ?? 0);

/** Opens the sources and enters the run in the store. Whatever `work` leaves under way is ended. */
async function withRun<T>(
  context: DatasetContext,
  plan: RunPlan,
  now: number,
  work: (run: RunContext) => Promise<T>,
): Promise<T> {
  const { store } = context;
  const tally = new Tally(context.emit, (await store.runs()).length === 0);
  const emit = (event: ProgressEvent) => (event.type === 'warning' ? tally.warnOfAnswer(event) : context.emit(event));
  const stop = new AbortController();
  const signal = AbortSignal.any([context.signal, stop.signal]);
  const sources = openSources({ ...context, emit, signal, pacer: context.dispatcher?.pacer }, context.clients);
  let streamsDone = 0;
  const progress = (share: number) => {
    const done = Math.min(1, (streamsDone + share) / plan.streams.length);
    if (share === 1) streamsDone++;
    emit({ type: 'progress', done, requests: requestsOf({ ...context, sources }), rows: tally.rowsSeen });
  };
  try {
    // A config that cannot be used is refused before the run is entered.
    for (const source of plan.sources) sources.of(source);
    const { start, end } = plan.range;
    return await work({
      ...context,
      id: await store.startRun(Number.isFinite(start) ? start : null, Math.min(end, now)),
      now,
      emit,
      signal,
      sources,
      tally,
      progress,
      habits: await recallHabits(store, plan.sources),
      fitting: new Set(),
      stopped: new Set(),
      detailFailures: new Map(),
    });
  } finally {
    stop.abort();
    await sources.close();
  }
}
