// The order in which partitions get their turn, and how many have it at once.
import { max, sort } from 'd3-array';
import { unlessSpent } from '../../core/budget-spent.js';
import type { LedgerEntry } from '../../core/ledger.js';
import type { RunContext } from '../context.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import { runScan } from '../pipeline.js';
import type { Stream } from '../stream.js';

/** A partition whose requests failed this often in one run has had its turn. Fewer may be the source's refusal of all. */
const FAILURES_OF_A_TURN = 3;

/** The latest run in which a partition had its turn. */
function lastTurnOf(ledger: readonly LedgerEntry[]): number {
  const latest = max(ledger, ({ run }) => run) ?? 0;
  const failures = ledger.filter(({ run, outcome }) => run === latest && (outcome === 'failed' || outcome === 'split'));
  if (failures.length >= FAILURES_OF_A_TURN) return latest;
  return max(ledger, ({ run, outcome }) => (outcome === 'complete' || outcome === 'truncated' ? run : 0)) ?? 0;
}

/** Whatever has waited longest goes first, so that a budget or a source that refuses starves no partition. */
export const longestWaitingFirst = <Plan extends { readonly ledger: readonly LedgerEntry[] }>(
  plans: readonly Plan[],
): Plan[] => sort(plans, ({ ledger }) => lastTurnOf(ledger));

/** How many processes ask a source, each at its own pace. */
export const pacesOf = (run: RunContext, { http }: Stream['source']): number =>
  (http.pace === 'worker' && run.dispatcher?.workers()) || 1;

/** How many partitions of a source may be fetched at once. */
export const mostAtOnce = (run: RunContext, source: Stream['source']): number =>
  source.http.concurrency * pacesOf(run, source);

/**
 * Works on the items in order, on up to `width(done)` at once. It takes an item only when there is room for it. One that
 * spends the budget stops no other. After any other error it starts no more, and throws when the rest have ended.
 */
export async function sideBySide<T>(
  items: Iterable<T>,
  width: (done: number) => number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const underWay = new Set<Promise<unknown>>();
  const errors: unknown[] = [];
  let done = 0;
  let onEnd = () => {};
  for (const item of items) {
    const task: Promise<unknown> = unlessSpent(work(item))
      .catch((error) => errors.push(error))
      .then(() => {
        underWay.delete(task);
        done++;
        onEnd();
      });
    underWay.add(task);
    while (underWay.size > 0 && underWay.size >= width(done)) await new Promise<void>((wake) => (onEnd = wake));
    if (errors.length > 0) break;
  }
  await Promise.all(underWay);
  if (errors.length > 0) throw errors[0];
}

/**
 * One more at once for each that is done. The first thus shows the source's limits to the others, and a source that
 * refuses after a few requests still lets some partitions finish.
 */
export const growingTo =
  (most: () => number) =>
  (done: number): number =>
    Math.min(most(), done + 1);

/** A scan of a single request, which leaves the verdict to its caller. */
export async function fetchOne(run: RunContext, stream: Stream, task: FetchTask): Promise<StoredAnswer> {
  const answers: StoredAnswer[] = [];
  const unsent = [{ task, judge: (answer: StoredAnswer) => void answers.push(answer) }];
  await runScan(run, { stream, next: () => unsent.pop() ?? null, takeVerdicts: () => [] });
  return answers[0] as StoredAnswer;
}

/** A partition's share of its own work says little while others are under way, so only its end is reported. */
export const amongPartitions = (run: RunContext, count: number): RunContext =>
  count > 1 ? { ...run, progress: (share) => run.progress(share === 1 ? 1 : 0) } : run;
