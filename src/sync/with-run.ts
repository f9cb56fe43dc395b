import type { ProgressEvent } from '../core/events.js';
import { openSources, type Sources } from '../source/open-sources.js';
import { timeUpSignal } from './budget/budget-of.js';
import type { BudgetedPlan } from './budget/fetch-within-budget.js';
import { Spending } from './budget/spending.js';
import type { BudgetedContext, RunContext } from './context.js';
import type { Dispatcher } from './dispatcher.js';
import { recallHabits } from './habits.js';
import type { RunSelection } from './options.js';
import { CatalogueEndings } from './strategies/endings.js';
import { Tally } from './tally.js';

export const requestsOf = ({ sources, dispatcher }: { sources: Sources; dispatcher?: Dispatcher | undefined }) =>
  sources.requests() + (dispatcher?.requests() ?? 0);

/** Opens the sources and enters the run in the store. Whatever `work` leaves under way is ended. */
export async function withRun<T>(
  context: BudgetedContext,
  plan: BudgetedPlan,
  options: RunSelection,
  now: number,
  work: (run: RunContext) => Promise<T>,
): Promise<T> {
  const { store, budget, clock } = context;
  const tally = new Tally(context.emit, (await store.runs()).length === 0);
  const emit = (event: ProgressEvent) => (event.type === 'warning' ? tally.warnOfAnswer(event) : context.emit(event));
  const stop = new AbortController();
  const signal = AbortSignal.any([context.signal, stop.signal, timeUpSignal(budget, clock, stop.signal)]);
  const sources = openSources({ ...context, emit, signal, pacer: context.dispatcher?.pacer }, context.clients);
  const requests = () => requestsOf({ sources, dispatcher: context.dispatcher });
  const streams = plan.passes.flat().length;
  let streamsDone = 0;
  const progress = (share: number) => {
    const done = Math.min(1, (streamsDone + share) / streams);
    if (share === 1) streamsDone++;
    emit({ type: 'progress', done, requests: requests(), rows: tally.rowsSeen });
  };
  let id: number | undefined;
  try {
    // A config that cannot be used is refused before the run is entered.
    for (const source of plan.sources) sources.of(source);
    const { start, end } = plan.range;
    id = await store.startRun(Number.isFinite(start) ? start : null, Math.min(end, now));
    return await work({
      ...context,
      id,
      now,
      emit,
      signal,
      sources,
      tally,
      progress,
      spending: new Spending(budget, options.newestFirst ?? false),
      habits: await recallHabits(store, plan.sources),
      fitted: new Set(await store.review.fittedSources()),
      endings: new CatalogueEndings(store),
      fitting: new Set(),
      stopped: new Set(),
      detailFailures: new Map(),
    });
  } catch (error) {
    const end = { complete: false, requests: requests(), isUpdate: false };
    // The first error is the one to report, and may be that the database is lost.
    if (id !== undefined) await store.endRun(id, end).catch(() => {});
    throw error;
  } finally {
    stop.abort();
    await sources.close();
  }
}
