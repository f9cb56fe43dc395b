// Old time is audited in two ways: each update asks for one old window, and `verify --sample` for days at random.
// Either may have met a small part of a restatement, and both find the rest of it here.
import { backfill, phrase } from '../core/command-line.js';
import { DAY } from '../core/duration.js';
import { toTime, toUnits } from '../core/grid.js';
import { describeSpan } from '../core/period.js';
import { intersect, type Span, subtract, union, widthOf } from '../core/span.js';
import { spansOf } from '../coverage/coverage.js';
import type { DatasetContext, RunContext } from './context.js';
import type { Strategy, StreamPlan } from './strategies/strategy.js';
import { labelOf, type Stream } from './stream.js';

/** A stretch has ended where at least this much time beside it has not changed. */
const LEAST_MARGIN = 31 * DAY;
/** An update takes changes on fewer days than this for single corrections. */
const FEWEST_CHANGED_DAYS = 5;
/** Each round may triple the time that is asked for, so an update leaves a longer stretch to the user. */
const ROUNDS_IN_UPDATE = 2;

export interface Following {
  readonly stream: Stream;
  /** The time that has just been fetched again. */
  readonly asked: readonly Span[];
  /** The time that may be asked for. */
  readonly reach: readonly Span[];
  /** What later runs than this one found counts as a change. */
  readonly afterRun: number;
  readonly rounds: number;
  /** Fetches and stores the spans. False if nothing more can be asked. */
  refetch(spans: readonly Span[]): Promise<boolean>;
}

/** Asks for the time on both sides of the changes, until each stretch of them has a margin as wide as itself. Gives what is left. */
export async function followChanges({ store }: Pick<DatasetContext, 'store'>, following: Following): Promise<Span[]> {
  const { stream, reach, afterRun, rounds, refetch } = following;
  const { grid, name } = stream;
  const least = Math.max(LEAST_MARGIN, 2 * grid.length);
  const changes: Span[] = [];
  let asked = union(following.asked);
  let latest = asked;
  for (let round = 0; ; round++) {
    for (const span of latest)
      for (const time of await store.review.changedTimes(name, span, afterRun))
        changes.push({ start: time, end: time + 1 });
    const around = union(changes, least).map((stretch) => {
      const margin = Math.max(least, widthOf(stretch));
      return toTime(grid, toUnits(grid, { start: stretch.start - margin, end: stretch.end + margin }));
    });
    latest = subtract(intersect(around, reach), asked);
    if (latest.length === 0 || round === rounds || !(await refetch(latest))) return latest;
    asked = union([...asked, ...latest]);
  }
}

/** Follows up the old windows that an update has asked for again, where much of one has changed. */
export async function followOldWindows(
  run: RunContext,
  windows: ReadonlyMap<StreamPlan, Span>,
  refetchOf: Strategy['refetch'],
): Promise<void> {
  const afterRun = run.id - 1;
  for (const [{ stream, ledger, wanted, followsLateness }, window] of windows) {
    const label = labelOf(stream);
    if (run.stopped.has(label) || !followsLateness) continue;
    if ((await run.store.review.changedTimes(stream.name, window, afterRun)).length < FEWEST_CHANGED_DAYS) continue;
    const left = await followChanges(run, {
      stream,
      asked: [window],
      reach: subtract(intersect(spansOf(ledger, 'complete'), [followsLateness]), wanted),
      afterRun,
      rounds: ROUNDS_IN_UPDATE,
      async refetch(spans) {
        run.spending.noteFollowUp(stream, spans);
        await refetchOf(run, stream, spans, 0);
        return !run.stopped.has(label);
      },
    });
    if (left.length === 0) continue;
    const zone = run.dataset.timezone;
    run.tally.warn({
      code: 'old_records_changed',
      subject: stream.source.name,
      message: `${label}: many old records have changed in and around ${describeSpan(window, zone)}, and the change may reach further.`,
      remedy: phrase`Find the rest with ${backfill('verify', '--sample', '60', '--repair')}.`,
    });
  }
}
