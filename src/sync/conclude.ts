import { backfill, spellCommand } from '../core/command-line.js';
import { UsageError } from '../core/errors.js';
import { reportBudget, settleWithinBudget, undoneWork } from './budget/fetch-within-budget.js';
import type { RunContext } from './context.js';
import { emptySelectionWarnings } from './empty-selection.js';
import { failingCodes } from './fail-on.js';
import { rememberHabits } from './habits.js';
import { heldRowWarnings, recordRetentions, unconfirmedByHolds } from './held-rows.js';
import type { RunSelection } from './options.js';
import type { RunPlan } from './run-plan.js';
import { staleSourceWarnings } from './stale-sources.js';
import { reviewLedger } from './summarize.js';
import type { Summary } from './summary.js';
import { unmatchedWarnings } from './unmatched.js';
import { requestsOf } from './with-run.js';

/** Ends a run whose sources are fetched: settles amendments and withdrawals, and sums up from the ledger. */
export async function conclude(
  run: RunContext,
  plan: RunPlan,
  options: RunSelection,
  { reachesNow, requestsBefore }: { reachesNow: boolean; requestsBefore: number },
): Promise<Summary> {
  const { dataset, tally, now } = run;
  const { range, sources } = plan;
  // Counted before settling, which looks at rows that the run did not set out to ask for.
  const unchanged = tally.countUnchanged();
  const streams = plan.streams.map(({ stream }) => stream);
  const settled = await settleWithinBudget(run, streams, {
    run: run.id,
    allowWithdrawals: options.allowWithdrawals ?? false,
    sources: sources.map(({ name }) => name),
  });
  await recordRetentions(run, plan.streams, settled.retentions);
  await rememberHabits(run, sources);
  if (settled.misfits.length > 0) throw new UsageError(settled.misfits.join('\n'));

  const undone = await undoneWork(run, plan);
  const budget = await reportBudget(run, undone);
  const stale = reachesNow && !budget ? await staleSourceWarnings(run, sources) : [];
  for (const warning of [...settled.warnings, ...heldRowWarnings(settled.held, dataset.timezone), ...stale])
    tally.warn(warning);
  for (const warning of [...(await unmatchedWarnings(run)), ...(await emptySelectionWarnings(run, sources))])
    tally.warn(warning);
  const { repair, ...reviewed } = await reviewLedger(run, {
    streams,
    range,
    now,
    run: run.id,
    questions: settled.open,
    undone,
    selection: options,
    held: unconfirmedByHolds(settled.held),
  });
  const isHeldBack = settled.held.some(({ hold }) => hold === 'mass');
  const failedOn = failingCodes(tally.warnings, options.failOn);
  return {
    dataset: dataset.name,
    complete: repair.length === 0 && !budget && failedOn.length === 0 && !isHeldBack && stale.length === 0,
    requests: requestsBefore + requestsOf(run),
    ...reviewed,
    records: { ...settled.records, unchanged },
    sources: sources.map(({ name }) => tally.totalOf(name)),
    warnings: tally.warnings,
    ...(budget && { budget }),
    ...(failedOn.length > 0 && { failed_on: failedOn }),
    repair: isHeldBack ? [...repair, spellCommand(backfill('gaps', '--allow-withdrawals'), run.target)] : repair,
  };
}
