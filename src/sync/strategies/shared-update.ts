// Updates many partitions of an archive with one request each, and a few more that clear them together.

import { greatest } from 'd3-array';
import { unlessSpent } from '../../core/budget-spent.js';
import { MINUTE } from '../../core/duration.js';
import { toTime } from '../../core/grid.js';
import type { Learned, Verdict } from '../../core/ledger.js';
import { describeSpan } from '../../core/period.js';
import { intersect, type Span, subtract, widthOf } from '../../core/span.js';
import { spansOf } from '../../coverage/coverage.js';
import type { UpdateAnswer } from '../../coverage/judge/shared-evidence.js';
import { fittedToRows, lacksRowsOf, looksWhole, SharedEvidence } from '../../coverage/judge/shared-evidence.js';
import type { Purpose } from '../../coverage/plan/planned-request.js';
import type { RunContext } from '../context.js';
import { taskFor, writeVerdicts } from '../pipeline.js';
import { labelOf, type Stream, timeUpToNow, unitsInDay } from '../stream.js';
import { type ArchiveScan, CHECK_REASONS, type FetchedAnswer } from './archive-scan.js';
import type { Sharer } from './sharers.js';
import { fetchOne, mostAtOnce, sideBySide } from './side-by-side.js';
import type { StreamPlan } from './strategy.js';

/** A group is held in memory until it is cleared. It ends at so many partitions, or rows. */
const GROUP = { partitions: 2500, rows: 100_000 };
/** An interruption leaves a group unproven, so one that has taken this long ends at fewer partitions. */
const SLOW_GROUP = { duration: MINUTE, partitions: 500 };
/** How many partitions are tried for the later, larger answer. One may have a lower cap of its own. */
const MOST_CONTROLS = 3;
/** The requests that a budget must keep for clearing a group, besides those for single partitions. */
const REQUESTS_TO_CLEAR = 2;

interface Member extends Sharer {
  readonly answer: UpdateAnswer;
  readonly first: FetchedAnswer;
  /** The partition's own later answer. */
  check?: FetchedAnswer;
}

/** What the archive strategy does for the partitions of a shared update. */
export interface UpdateSteps {
  /** Covers a partition by a scan of its own, which begins with the answers that are already in. */
  scan(plan: StreamPlan, fetched: readonly FetchedAnswer[]): Promise<ArchiveScan | undefined>;
  /** Ends the work on a partition that shared evidence has cleared. */
  finish(plan: StreamPlan, late: readonly number[]): Promise<void>;
}

/** Whether a partition's latest run ended before it was proven. */
function wasCutOff({ plan: { ledger } }: Sharer): boolean {
  const latest = ledger.findLast(({ outcome }) => outcome !== 'check' && outcome !== 'split');
  return latest?.outcome === 'pending' || latest?.outcome === 'failed' || latest?.outcome === 'blocked';
}

export class SharedUpdate {
  readonly #evidence: SharedEvidence;
  readonly #width: () => number;

  constructor(
    private readonly run: RunContext,
    private readonly source: Stream['source'],
    private readonly learned: Learned,
    private readonly steps: UpdateSteps,
  ) {
    this.#evidence = new SharedEvidence(unitsInDay(source));
    this.#width = () => mostAtOnce(run, source);
  }

  /** `scanned` need scans of their own. They follow the first group's answers, so that they are evidence for it. */
  async update(sharers: readonly Sharer[], scanned: readonly StreamPlan[]): Promise<void> {
    const waiting = sharers.toReversed();
    // A source that refuses after some requests would leave a large group unproven in every run.
    let most = sharers.some(wasCutOff) ? 1 : GROUP.partitions;
    for (let own = scanned; waiting.length > 0 || own.length > 0; own = []) {
      const { members, others } = await this.#fetchGroup(waiting, most);
      const isLast = members.length + others.length === 0;
      await this.#clear(members, own);
      await sideBySide(others, this.#width, ({ plan, first }) => this.steps.scan(plan, [first]));
      if (isLast) return;
      most = Math.min(GROUP.partitions, 2 * most);
    }
  }

  async #fetchGroup(waiting: Sharer[], most: number) {
    const { run, source, learned } = this;
    const known = {
      day: unitsInDay(source),
      declaredCap: source.window.row_cap ?? null,
      rememberedCap: learned.rowCap ?? null,
    };
    const members: Member[] = [];
    const others: { plan: StreamPlan; first: FetchedAnswer }[] = [];
    let [taken, rows, unshared] = [0, 0, 0];
    const slowAt = run.clock.now() + SLOW_GROUP.duration;
    const hasRoom = () => {
      if (taken >= SLOW_GROUP.partitions && run.clock.now() >= slowAt) return false;
      const underWay = taken - members.length - others.length;
      const reserve = taken === 0 ? 1 : 2 * underWay + unshared + REQUESTS_TO_CLEAR;
      return taken < most && rows < GROUP.rows && run.budget.left(source) > reserve;
    };
    function* take() {
      for (; waiting.length > 0 && hasRoom(); ) {
        taken++;
        yield waiting.pop() as Sharer;
      }
    }
    // More than the source takes, so that requests are under way while answers are stored together.
    const width = (done: number) => {
      if (done === 0 || rows > 1000 * done) return this.#width();
      // Small answers cost less to hold than to commit. A budget must keep a reserve for each that is under way.
      return (rows > 100 * done || run.budget.left(source) < Infinity ? 4 : 100) * this.#width();
    };
    await sideBySide(take(), width, async (sharer) => {
      const first = await this.#ask(sharer.plan, sharer.span, 'cover');
      const answer = updateAnswerOf(sharer, first);
      rows += answer.digest.rows;
      if (first.stored.failure || !looksWhole(answer, known)) return others.push({ plan: sharer.plan, first });
      this.#evidence.addUpdate(answer);
      if (!this.#evidence.canShare(answer)) unshared++;
      return members.push({ answer, first, ...sharer });
    });
    return { members, others };
  }

  async #clear(members: readonly Member[], scanned: readonly StreamPlan[]): Promise<void> {
    const { run, steps } = this;
    const evidence = this.#evidence;
    // Under a budget the group's own evidence comes first, or these scans might spend all.
    const isUnlimited = run.budget.left(this.source) === Infinity;
    const scanAll = () =>
      sideBySide(scanned, this.#width, async (plan) => {
        const seen = (await steps.scan(plan, []))?.observations;
        if (seen) evidence.addLaterScan(seen.maxima, seen.edges);
      });
    if (isUnlimited) await scanAll();
    await unlessSpent(this.#gatherEvidence(members));

    const verdicts: Verdict[] = [];
    const [cleared, rest]: [Member[], Member[]] = [[], []];
    for (const member of members) {
      const { plan, span, first } = member;
      const proof = this.#proofOf(member);
      (proof ? cleared : rest).push(member);
      if (!proof) continue;
      const { id, digest, fingerprints, arrived } = first.stored;
      verdicts.push({ answer: id, findings: [{ span: timeUpToNow(plan.stream, span, run.now), ...proof }] });
      run.tally.rowsSeen += digest.distinct;
      run.tally.addRows(labelOf(plan.stream), fingerprints, arrived);
    }
    if (cleared[0]) await writeVerdicts(run, cleared[0].plan.stream, verdicts);
    await sideBySide(cleared, this.#width, ({ plan, first }) => steps.finish(plan, first.stored.late));
    await sideBySide(rest, this.#width, ({ plan, first, check }) =>
      steps.scan(plan, check && !check.stored.failure ? [first, check] : [first]),
    );
    if (!isUnlimited) await scanAll();
  }

  async #gatherEvidence(members: readonly Member[]): Promise<void> {
    const evidence = this.#evidence;
    const check = async (member: Member, span: Span) => {
      member.check = await this.#ask(member.plan, span, 'larger_answer');
      if (!member.check.stored.failure) evidence.addLater({ span, digest: member.check.stored.digest });
    };
    const unshared = () => members.filter((member) => !member.check && !evidence.canShare(member.answer));
    await sideBySide(unshared(), this.#width, (member) => check(member, member.wider));
    for (let tries = 0; tries < MOST_CONTROLS; tries++) {
      const open = members.filter(({ check, answer }) => !check && !evidence.hasLargerLater(answer));
      const largest = greatest(open, ({ answer }) => answer.digest.bytes);
      if (!largest) break;
      await check(largest, fittedToRows(largest.wider, largest.answer, unitsInDay(this.source)));
    }
    // Later answers may have shown rows in a unit that seemed quiet.
    await sideBySide(unshared(), this.#width, (member) => check(member, member.wider));
    const [any] = members;
    if (!any || evidence.hasEdges) return;
    const start = any.answer.digest.units[0] as number;
    const { span, stored } = await this.#ask(any.plan, { start, end: start + 1 }, 'known_row');
    if (!stored.failure) evidence.addLater({ span, digest: stored.digest });
  }

  #proofOf({ answer, check }: Member) {
    const later = check && !check.stored.failure ? { span: check.span, digest: check.stored.digest } : undefined;
    if (later && lacksRowsOf(answer, later)) return null;
    // A window that was fitted to the answer's rows says nothing of the time after them.
    return this.#evidence.proofOf(answer, later?.span.end === answer.span.end ? later : undefined);
  }

  async #ask({ stream, ledger }: StreamPlan, span: Span, purpose: Purpose): Promise<FetchedAnswer> {
    const { run } = this;
    const request = { retryTimeouts: widthOf(span) <= unitsInDay(this.source), isIndivisible: widthOf(span) === 1 };
    const stored = await fetchOne(run, stream, {
      window: span,
      ...taskFor(run, stream, request),
      checkReason: CHECK_REASONS[purpose],
      coveredBefore: intersect(spansOf(ledger, 'complete'), [toTime(stream.grid, span)]),
    });
    const window = describeSpan(timeUpToNow(stream, span, run.now), run.dataset.timezone);
    const result = stored.failure?.message ?? `${stored.digest.rows} rows`;
    run.emit({ type: 'log', level: 'debug', message: `${labelOf(stream)}  ${window}  ${purpose}: ${result}` });
    run.progress(0);
    return { span, purpose, stored };
  }
}

function updateAnswerOf({ plan: { stream, ledger }, span }: Sharer, { stored }: FetchedAnswer): UpdateAnswer {
  const { grid } = stream;
  const [uncovered] = subtract([toTime(grid, span)], spansOf(ledger, 'complete'));
  return {
    span,
    digest: stored.digest,
    lacked: stored.lacked,
    newFrom: uncovered ? grid.indexOf(uncovered.start) : span.end,
    earlier: ledger.flatMap(({ rows, bytes, reach }) =>
      bytes && reach ? [{ rows, bytes, reach: reach / grid.length }] : [],
    ),
  };
}
