import type { FailureFacts } from '../../core/failure.js';
import { toTime, toUnits } from '../../core/grid.js';
import type { Learned, Verdict } from '../../core/ledger.js';
import { describeSpan } from '../../core/period.js';
import type { Span } from '../../core/span.js';
import { contains, intersect, union, widthOf } from '../../core/span.js';
import { MARGIN } from '../../coverage/judge/answer.js';
import type { Observations } from '../../coverage/judge/observations.js';
import type { RequestFault } from '../../coverage/plan/failed-requests.js';
import { learnedFrom } from '../../coverage/plan/learned.js';
import type { PlannedRequest, Purpose } from '../../coverage/plan/planned-request.js';
import { isStored } from '../../coverage/plan/planned-request.js';
import { RangeScan } from '../../coverage/plan/range-scan.js';
import { stopForExcess, TotalExcess } from '../../coverage/total-excess.js';
import { Ration } from '../budget/ration.js';
import type { RunContext } from '../context.js';
import type { FetchTask, StoredAnswer } from '../fetch-task.js';
import type { PlannedFetch, Scan } from '../pipeline.js';
import { taskFor, writeVerdicts } from '../pipeline.js';
import { warningsOf } from '../scan-warnings.js';
import type { Stream } from '../stream.js';
import { labelOf, timeUpToNow, unitsInDay, unitsOfLife, widestWindow } from '../stream.js';
import { pacesOf } from './side-by-side.js';
import type { SourceLimits } from './source-limits.js';
import type { PriorCoverage } from './stored-units.js';
import { knownStoredUnits, storedUnitsAround, storedUnitsNear } from './stored-units.js';

/** How many rows the answers under way may hold between them. It bounds the memory of a process. */
export const ROWS_IN_MEMORY = 27_000;

/** What each kind of test is for, as the ledger says it. */
export const CHECK_REASONS: Partial<Record<Purpose, string>> = {
  larger_answer: 'a larger answer, after smaller ones',
  reach: 'a known row at the far end of a wide window',
  interior: 'the inside of a cut answer',
  spot: 'a second look at unsorted answers',
  copies: 'whether the source really has a row twice',
  steady_cap: 'whether the cap is the same every time',
  wider: 'a wider window around the fullest one',
  known_row: 'time that is known to have a row',
  empty_window: 'whether a window that came back empty really is',
  any_row: 'any row at all',
  span_limit: 'a wider window than has been answered',
  outage: 'whether the source is down',
};

const faultOf = ({ kind, message, details }: FailureFacts): RequestFault => ({
  blocked: kind === 'blocked',
  reason: message,
  mayPass: kind !== 'too_large' && (details.status === undefined || details.status >= 500 || details.status === 429),
  halts: details.halts ?? false,
  isIsolated: details.isIsolated ?? false,
});

/** An answer that was fetched before its partition's scan began. The span counts grid units. */
export interface FetchedAnswer {
  readonly span: Span;
  readonly purpose: Purpose;
  readonly stored: StoredAnswer;
}

/** What a scan shares with those of the source's other partitions. */
export interface Siblings {
  readonly limits: SourceLimits;
  /** How many scans are under way, which divide the requests and the memory between them. */
  underWay(): number;
}

/** Joins a `RangeScan`, which counts grid units and knows no config, to the pipeline. */
export class ArchiveScan implements Scan {
  /** The times of the records that came late. */
  readonly late: number[] = [];
  readonly #excess = new TotalExcess();
  /** Another partition, which is asked for the tests where this one has no rows. */
  #lender: Stream | null = null;

  private constructor(
    private readonly run: RunContext,
    readonly stream: Stream,
    private readonly range: RangeScan,
    private readonly learned: Learned,
    readonly prior: PriorCoverage,
    private readonly limits: SourceLimits,
    readonly ration: Ration,
  ) {}

  /** `spans` is the time to cover, and must not be empty. */
  static async start(
    run: RunContext,
    stream: Stream,
    spans: readonly Span[],
    prior: PriorCoverage,
    { limits, underWay }: Siblings,
  ): Promise<ArchiveScan> {
    const { source, grid } = stream;
    const learned = prior.isPlanned ? limits.forScan() : limits.stored;
    const targets = union(spans.map((span) => toUnits(grid, span)));
    const maxWidth = widestWindow(source, learned.maxSpan);
    const ration = new Ration(run, stream, targets, maxWidth);
    const storedUnits = await knownStoredUnits(run, stream, spans.at(-1) as Span, prior);
    const range = new RangeScan({
      targets,
      budget: ration,
      bounds: unitsOfLife(stream, run.now),
      storedUnits,
      isFirstRead: !storedUnits.some((unit) => targets.some((target) => contains(target, unit))),
      maxWidth,
      day: unitsInDay(source),
      declaredCap: source.window.row_cap ?? null,
      rememberedCap: learned.rowCap ?? null,
      filePerUnit: source.filePerUnit,
      divisible: Object.keys(source.window.split_by ?? {}).length > 0,
      // One more than the source takes, so that a request is under way while an answer is stored.
      concurrency: () => Math.ceil(((source.http.concurrency + 1) * pacesOf(run, source)) / underWay()),
      get rowsInMemory() {
        return run.dispatcher ? Infinity : ROWS_IN_MEMORY / underWay();
      },
    });
    return new ArchiveScan(run, stream, range, learned, prior, limits, ration);
  }

  get lacksRows(): boolean {
    return this.range.lacksRows;
  }

  get observations(): Readonly<Observations> {
    return this.range.state.observations;
  }

  /** Takes an answer that is already in as if the scan had asked for it. It counts as later than no other. */
  async adopt({ span, purpose, stored }: FetchedAnswer): Promise<void> {
    const planned = this.#plan({ span, purpose });
    if (!stored.failure && stored.digest.units.length === 0) await planned.onEmpty?.();
    planned.judge(stored);
  }

  /** The time that the scan is to cover. */
  get targets(): Span[] {
    return this.range.state.targets.map((units) => toTime(this.stream.grid, units));
  }

  /** Tests the source with the stored rows of another partition from now on. False if that has none. */
  async borrowRows(other: Stream): Promise<boolean> {
    const units = await storedUnitsNear(this.run, other, (this.targets[0] as Span).start);
    if (units.length === 0) return false;
    this.range.planner.borrowStoredUnits(units);
    // Tests go to the lender from here on, and must stay within its lifetime.
    Object.assign(this.range.options.bounds, unitsOfLife(other, this.run.now));
    this.#lender = other;
    return true;
  }

  next(): PlannedFetch | null {
    const request = this.range.next();
    return request && this.#plan(request);
  }

  #plan(request: PlannedRequest): PlannedFetch {
    const stream = (request.purpose !== 'cover' && this.#lender) || this.stream;
    let storedNearby: number[] = [];
    return {
      task: this.#taskFor(request, stream),
      onEmpty: async () => {
        if (stream === this.stream && isStored(request))
          storedNearby = await storedUnitsAround(this.run, stream, request.span, this.prior);
      },
      judge: (answer) => this.#judge(request, stream, { ...answer, digest: { storedNearby, ...answer.digest } }),
    };
  }

  takeVerdicts(): Verdict[] {
    return this.range.state.takeVerdicts().map(({ answer, findings }) => ({
      answer,
      findings: findings.map((finding) => ({ ...finding, span: this.#inTime(finding.span as Span) })),
    }));
  }

  /** Turns what lacks evidence into gaps, and keeps what the scan found out about the source. */
  async finish(): Promise<void> {
    const { run, stream, range } = this;
    range.finish();
    await writeVerdicts(run, stream, this.takeVerdicts());
    // Under a total that is always too high every answer looks cut, so the limits that the scan inferred are false.
    const totalExcess = this.#excess.steady;
    for (const warning of warningsOf(range, stream, run.dataset.timezone)) {
      if (totalExcess === null || warning.code === range.stopped?.code) run.tally.warn(warning);
    }
    if (range.stopped) run.stopped.add(labelOf(stream));
    if (!this.prior.isPlanned) return;
    const { paging, totalExcess: _, ...limits } = this.learned;
    const learned =
      totalExcess === null
        ? { ...learnedFrom(range.planner.facts(), limits, stream.grid.length), paging }
        : { ...this.learned, totalExcess };
    this.limits.report(this.learned, learned);
  }

  #inTime(units: Span): Span {
    return timeUpToNow(this.stream, units, this.run.now);
  }

  #taskFor({ span, purpose, about }: PlannedRequest, stream: Stream): FetchTask {
    const { state, options, planner } = this.range;
    const isExactCap = !state.limits.cap || state.limits.cap.alike === 'rows';
    const divideAt =
      purpose === 'divide' && about ? (isExactCap ? about.rows : Math.floor(MARGIN * about.rows) + 1) : undefined;
    const retryTimeouts = widthOf(span) <= Math.max(options.day, planner.failureHistory.widestAnswered);
    return {
      window: span,
      ...taskFor(this.run, stream, { divideAt, retryTimeouts, isIndivisible: widthOf(span) === 1 }),
      checkReason: CHECK_REASONS[purpose],
      coveredBefore: this.prior.isPlanned ? intersect(this.prior.coveredBefore, [toTime(stream.grid, span)]) : [],
    };
  }

  #judge(
    request: PlannedRequest,
    asked: Stream,
    { id, digest, failure, late, fingerprints, arrived }: StoredAnswer,
  ): void {
    const { run, stream, range } = this;
    const window = describeSpan(this.#inTime(request.span), run.dataset.timezone);
    const message = `${labelOf(asked)}  ${window}  ${request.purpose}: ${failure?.message ?? `${digest.rows} rows`}`;
    run.emit({ type: 'log', level: 'debug', message });

    const seenBefore = range.rowsSeen;
    range.report(request, failure ? { id, fault: faultOf(failure) } : { id, digest }, asked !== stream);
    if (!failure && asked === stream) this.#excess.add(request.span, digest);
    if (this.#excess.steady !== null) range.planner.stop(stopForExcess(stream.source, this.#excess.steady));

    for (const time of late) this.late.push(time);
    run.tally.rowsSeen += range.rowsSeen - seenBefore;
    run.tally.addRows(labelOf(stream), fingerprints, arrived);
    // The strategy says when the stream is done, since tests may follow the last window.
    run.progress(Math.min(range.shareAsked, 0.99));
  }
}
