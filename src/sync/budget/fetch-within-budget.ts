import { max } from 'd3-array';
import type { SourceConfig } from '../../config/dataset.js';
import { type ReachedLimit, unlessSpent } from '../../core/budget-spent.js';
import { subtract } from '../../core/span.js';
import { spansOf } from '../../coverage/coverage.js';
import type { SettleOptions } from '../../store/store.js';
import type { BudgetedContext, RunContext } from '../context.js';
import type { RunSelection } from '../options.js';
import { readLedgers } from '../read-ledger.js';
import type { RunPlan } from '../run-plan.js';
import { settleRun } from '../settle.js';
import { strategyOf } from '../strategies/index.js';
import type { RunMode } from '../strategies/strategy.js';
import { labelOf, type Stream } from '../stream.js';
import type { SpentBudget } from '../summary.js';
import type { UndoneWork } from './estimate.js';
import { estimate, type Work } from './estimate.js';
import { leastPerAnswer, TESTS } from './least-cost.js';
import { gapsFirst, newestFirst, type Pass } from './passes.js';
import { resumedPlan } from './resume.js';

/** How many times its estimate a run may take, with pages, caps and changes that the estimate cannot know of. */
const ESTIMATE_MARGIN = 3;

export interface BudgetedPlan extends RunPlan {
  readonly passes: readonly Pass[];
}

/** Puts a plan's work in the order in which a budget is best spent. Without a budget, it is one pass. */
export async function planWithinBudget(
  { store, budget }: BudgetedContext,
  whole: RunPlan,
  options: RunSelection,
  mode: RunMode,
  now: number,
): Promise<BudgetedPlan> {
  for (const source of whole.sources) await budget.readQuota(source, store.sentRequests);
  const left = Math.min(...whole.sources.map((source) => budget.left(source)));
  if (left === Infinity && !options.newestFirst) return { ...whole, passes: [whole.streams] };
  const isTight = left < Infinity && ESTIMATE_MARGIN * (await estimate(store, whole.streams, now)).requests > left;
  const last = isTight && mode === 'run' ? (await store.runs()).at(-1) : undefined;
  const resumed = last && resumedPlan(whole, last.askedEnd, now);
  const sources = whole.sources.map(({ name }) => name);
  const hasWork =
    resumed?.streams.some(({ wanted }) => wanted.length > 0) ||
    (resumed && last && (await store.refetchRequests({ run: last.id, allowWithdrawals: false, sources })).length > 0);
  const plan = resumed && hasWork ? resumed : whole;
  return { ...plan, passes: options.newestFirst ? newestFirst(plan.streams, left) : gapsFirst(plan.streams) };
}

/** Asks for each pass, and in it for the sources in the order of their rank, so that a later one fills in what others lack. */
export async function fetchPasses(run: RunContext, { sources, passes }: BudgetedPlan): Promise<void> {
  for (const pass of passes) {
    for (const source of sources.filter((each) => !run.spending.reached.has(each))) {
      const plans = pass.filter(({ stream }) => stream.source === source && !run.stopped.has(labelOf(stream)));
      if (plans.length === 0) continue;
      await run.budget.readQuota(source, run.store.sentRequests);
      await unlessSpent(strategyOf(source).fetch(run, plans));
      run.spending.releaseAll();
    }
  }
}

/** Settles the run. What the budget leaves unasked stays open, so nothing is amended or withdrawn for it. */
export async function settleWithinBudget(run: RunContext, streams: readonly Stream[], options: SettleOptions) {
  const { spending } = run;
  spending.isSettling = true;
  const settled = (await unlessSpent(settleRun(run, streams, options))) ?? (await settleRun(run, [], options));
  spending.hasProgress ||= settled.records.amended + settled.records.withdrawn > 0;
  return settled;
}

/** The wanted time without a complete answer in this run, of the sources that the budget cut short. */
export async function undoneWork(run: RunContext, { sources, streams }: RunPlan): Promise<UndoneWork[]> {
  const { store, now, id, spending } = run;
  const undone: UndoneWork[] = [];
  for (const source of sources.filter((each) => spending.reached.has(each))) {
    const ledgerOf = await readLedgers(store, source, now);
    for (const { stream, wanted } of streams.filter((plan) => plan.stream.source === source)) {
      const ledger = ledgerOf(stream);
      const own = ledger.filter(({ run, outcome }) => run === id && outcome === 'complete');
      if (own.some(({ span }) => !span)) continue;
      const followUps = spending.followUpsOf(stream);
      undone.push({ stream, ledger, followUps, wanted: subtract([...wanted, ...followUps], spansOf(own, 'complete')) });
    }
  }
  return undone;
}

/** What the summary says of a budget that cut the run short. */
export async function reportBudget(run: RunContext, undone: readonly Work[]): Promise<SpentBudget | undefined> {
  const { budget, spending, store, now } = run;
  const [first] = spending.reached;
  if (!first) return undefined;
  const [source, { limit }]: [SourceConfig, ReachedLimit] = first;
  const comeBack = max(spending.reached.values(), (reached) => reached.comeBack);
  const isTooSmall = spending.hadWholeBudget && !spending.hasProgress;
  const least = Math.max(2 * budget.sent, (source.hasWindows ? 1 + TESTS : 1) * leastPerAnswer(source));
  return {
    limit,
    requests_needed: Math.max(1, (await estimate(store, undone, now)).requests),
    come_back: comeBack ? new Date(comeBack).toISOString() : null,
    least_requests: isTooSmall ? least : null,
  };
}
