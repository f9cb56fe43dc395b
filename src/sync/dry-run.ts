import { isoOf } from '../core/iso.js';
import { budgetOf } from './budget/budget-of.js';
import { estimate } from './budget/estimate.js';
import type { DatasetContext } from './context.js';
import { checkFailOn } from './fail-on.js';
import type { RunSelection } from './options.js';
import { planStreams } from './run-plan.js';
import { strategyOf } from './strategies/index.js';
import type { StreamPlan } from './strategies/strategy.js';
import type { Plan } from './summary.js';

/** The windows that a run would begin with. */
export async function planRun(context: DatasetContext, options: RunSelection): Promise<Plan> {
  checkFailOn(options.failOn);
  // A dry run refuses the same values as a run.
  budgetOf(options, context.clock);
  const now = context.clock.now();
  const { sources, streams } = await planStreams(context, options, 'run', now);
  const windows: Plan['windows'][number][] = [];
  const shared = new Set<StreamPlan>();
  for (const source of sources) {
    const { learned } = await context.store.sourceState(source);
    const strategy = strategyOf(source);
    const plans = streams.filter(({ stream }) => stream.source === source);
    for (const plan of strategy.clearedTogether?.(plans, learned, now) ?? []) shared.add(plan);
    for (const { stream, wanted } of plans) {
      for (const { start, end } of wanted.flatMap((span) => strategy.firstWindows(stream, span, learned))) {
        const isDated = Number.isFinite(start);
        windows.push({
          ...stream.name,
          start: isDated ? isoOf(start) : null,
          end: isDated ? isoOf(Math.min(end, now)) : null,
        });
      }
    }
  }
  return {
    dataset: context.dataset.name,
    windows: options.newestFirst ? windows.toReversed() : windows,
    estimate: await estimate(context.store, streams, now, shared),
  };
}
