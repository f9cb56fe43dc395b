import { BudgetSpent } from '../core/budget-spent.js';
import type { Verdict } from '../core/ledger.js';
import { addHabits } from '../source/paginate/habits.js';
import type { Ration } from './budget/ration.js';
import type { RunContext } from './context.js';
import { withoutFailedDetails } from './detail-failures.js';
import { fetchAndStore, SpentOnDetails } from './fetch-and-store.js';
import type { FetchTask, StoredAnswer } from './fetch-task.js';
import type { Stream } from './stream.js';
/** The planner and the judge of one stream. It sends nothing and stores nothing. */
export interface Scan {
  readonly stream: Stream;
  /**
   * A scan that has one ends like any other when the budget is spent, and its owner pauses or releases it. Without one,
   * `runScan` throws a `BudgetSpent`.
   */
  readonly ration?: Ration;
  /** Null where there is nothing to ask until an answer is in, or nothing at all. */
  next(): PlannedFetch | null;
  /** The verdicts that the ledger does not have yet. */
  takeVerdicts(): Verdict[];
}

export interface PlannedFetch {
  readonly task: FetchTask;
  /** Called for an answer without rows before it is judged, to look up what the judge then needs. */
  onEmpty?(): Promise<void>;
  judge(answer: StoredAnswer): void;
}

/** The way of every window: plan, fetch, store, judge, and write the verdict. It ends when the scan has nothing to ask. */
export async function runScan(run: RunContext, scan: Scan): Promise<void> {
  const { spending } = run;
  const { source } = scan.stream;
  const claim = scan.ration ?? spending.claimForAnswer(source);
  try {
    await spending.admit(claim);
    await exchangeAnswers(run, scan);
  } catch (error) {
    const isSpent = error instanceof BudgetSpent;
    if (isSpent) spending.noteReached(source, error.reached);
    if (!isSpent || !scan.ration) {
      spending.release(claim);
      throw error;
    }
    scan.ration.isSpent = true;
  }
  if (!scan.ration) spending.release(claim);
}

/** When the budget refuses a request, the answers under way are still stored and judged before that is thrown. */
async function exchangeAnswers(run: RunContext, scan: Scan): Promise<void> {
  const underWay = new Map<PlannedFetch, Promise<Reply>>();
  let writing: Promise<void> | null = null;
  let spent: BudgetSpent | undefined;
  for (;;) {
    for (let planned = spent ? null : scan.next(); planned; planned = scan.next())
      underWay.set(planned, send(run, scan, planned));
    // Verdicts queue behind the answers that are being stored, and the next requests need not wait for that.
    writing ??= writeVerdicts(run, scan.stream, scan.takeVerdicts());
    if (!writing && underWay.size === 0) break;

    const done = await Promise.race([...(writing ? [writing] : []), ...underWay.values()]);
    if (!done) {
      writing = null;
      continue;
    }
    const [planned, answer] = done;
    underWay.delete(planned);
    if (answer instanceof BudgetSpent) {
      spent = answer;
      continue;
    }
    noteAnswer(run, scan.stream, answer);
    scan.ration?.noteAnswer(planned.task, answer);
    planned.judge(answer);
  }
  if (spent) throw spent;
}

/** The part of a task that is the same for every kind of source. */
export const taskFor = (
  run: RunContext,
  { name }: Stream,
  request: Omit<FetchTask['request'], 'haveFitted' | 'habits'>,
) => ({
  stream: name,
  run: run.id,
  now: run.now,
  rereadsDetails: run.rereadsDetails,
  mustFit: !run.fitting.has(name.source),
  request: { haveFitted: run.fitted.has(name.source), habits: run.habits.get(name.source), ...request },
});

type Reply = [PlannedFetch, StoredAnswer | BudgetSpent];

/** Has a worker fetch and store a window, where the run has workers. */
async function fetchAnywhere(run: RunContext, { source }: Stream, task: FetchTask): Promise<StoredAnswer> {
  const { dispatcher, budget, spending } = run;
  if (!task.window || !dispatcher) return fetchAndStore(run, run.sources, task);
  budget.check();
  try {
    return await dispatcher.fetch({ ...task, limits: budget.share() }, run.signal);
  } finally {
    spending.noteSentByWorkers(source, dispatcher.requests());
  }
}

function send(run: RunContext, { stream, ration }: Scan, planned: PlannedFetch): Promise<Reply> {
  const sentBefore = run.budget.sent;
  const sent = fetchAnywhere(run, stream, planned.task).then(
    async (answer): Promise<Reply> => {
      if (!answer.failure && answer.digest.units.length === 0) await planned.onEmpty?.();
      return [planned, answer];
    },
    (error: unknown): Reply => {
      if (!(error instanceof BudgetSpent)) throw error;
      ration?.noteCutOff(planned.task, run.budget.sent - sentBefore);
      if (error instanceof SpentOnDetails) run.spending.hasProgress = true;
      return [planned, error];
    },
  );
  // Its failure is met in the race, or does not matter because another came first.
  sent.catch(() => {});
  return sent;
}

function noteAnswer(run: RunContext, { source }: Stream, answer: StoredAnswer): void {
  if (answer.digest.rows > 0 && !answer.isMisfit) run.fitting.add(source.name);
  if (answer.details) run.detailFailures.set(answer.id, answer.details);
  run.spending.noteAnswer(source, answer);
  addHabits(run.habits.get(source.name) ?? {}, answer.habits);
  for (const warning of answer.warnings) run.tally.warnOfAnswer(warning);
}

/** Null where there are no verdicts. */
export function writeVerdicts(
  run: RunContext,
  { source, grid }: Stream,
  verdicts: readonly Verdict[],
): Promise<void> | null {
  if (verdicts.length === 0) return null;
  run.spending.noteVerdicts(source, verdicts);
  const withDetails = verdicts.map(({ answer, findings }) => ({
    answer,
    findings: withoutFailedDetails(findings, run.detailFailures.get(answer), grid),
  }));
  return run.store.recordVerdicts(withDetails);
}
