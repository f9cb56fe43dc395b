import type { Verdict } from '../core/ledger.js';
import { addHabits } from '../source/paginate/habits.js';
import type { RunContext } from './context.js';
import { withoutFailedDetails } from './detail-failures.js';
import { fetchAndStore } from './fetch-and-store.js';
import type { FetchTask, StoredAnswer } from './fetch-task.js';
import type { Stream } from './stream.js';
/** The planner and the judge of one stream. It sends nothing and stores nothing. */
export interface Scan {
  readonly stream: Stream;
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
  const underWay = new Map<PlannedFetch, Promise<[PlannedFetch, StoredAnswer]>>();
  let writing: Promise<void> | null = null;
  for (;;) {
    for (let planned = scan.next(); planned; planned = scan.next()) underWay.set(planned, send(run, planned));
    // Verdicts queue behind the answers that are being stored, and the next requests need not wait for that.
    writing ??= writeVerdicts(run, scan.stream, scan.takeVerdicts());
    if (!writing && underWay.size === 0) return;

    const done = await Promise.race([...(writing ? [writing] : []), ...underWay.values()]);
    if (!done) {
      writing = null;
      continue;
    }
    const [planned, answer] = done;
    underWay.delete(planned);
    noteAnswer(run, scan.stream, answer);
    planned.judge(answer);
  }
}

/** The part of a task that is the same for every kind of source. */
export const taskFor = (run: RunContext, { name }: Stream, request: FetchTask['request']) => ({
  stream: name,
  run: run.id,
  now: run.now,
  rereadsDetails: run.rereadsDetails,
  mustFit: !run.fitting.has(name.source),
  request: { ...request, habits: run.habits.get(name.source) },
});

/** Has a worker fetch and store a window, where the run has workers. */
function send(run: RunContext, planned: PlannedFetch): Promise<[PlannedFetch, StoredAnswer]> {
  const { task } = planned;
  const stored = (task.window && run.dispatcher?.fetch(task, run.signal)) || fetchAndStore(run, run.sources, task);
  const sent = stored.then(async (answer): Promise<[PlannedFetch, StoredAnswer]> => {
    if (!answer.failure && answer.digest.units.length === 0) await planned.onEmpty?.();
    return [planned, answer];
  });
  // Its failure is met in the race, or does not matter because another came first.
  sent.catch(() => {});
  return sent;
}

function noteAnswer(run: RunContext, { source }: Stream, answer: StoredAnswer): void {
  if (answer.digest.rows > 0 && !answer.isMisfit) run.fitting.add(source.name);
  if (answer.details) run.detailFailures.set(answer.id, answer.details);
  addHabits(run.habits.get(source.name) ?? {}, answer.habits);
  for (const warning of answer.warnings) run.tally.warnOfAnswer(warning);
}

/** Null where there are no verdicts. */
export function writeVerdicts(run: RunContext, { grid }: Stream, verdicts: readonly Verdict[]): Promise<void> | null {
  if (verdicts.length === 0) return null;
  const withDetails = verdicts.map(({ answer, findings }) => ({
    answer,
    findings: withoutFailedDetails(findings, run.detailFailures.get(answer), grid),
  }));
  return run.store.recordVerdicts(withDetails);
}
