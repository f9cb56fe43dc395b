import { NOMINAL_LENGTH, toTime, toUnits } from '../model/grid.js';
import type { Learned } from '../model/ledger.js';
import { intersect, type Span, subtract, union, widthOf } from '../model/span.js';
import { addHabits } from '../paginate/habits.js';
import { lifeOf } from '../plan/coverage.js';
import { learnedFrom } from '../plan/learned.js';
import type { Order } from '../plan/order.js';
import { Walk } from '../plan/walk.js';
import { warningsOf } from './alarms.js';
import type { DetailFailures } from './deliver.js';
import { fetchWindow, type WindowJob, type WindowResult } from './fetch-window.js';
import { withoutFailedDetails } from './findings.js';
import type { Running } from './running.js';
import { labelOf, type Stream, unitsInDay, widestWindow } from './stream.js';
import { stopForExcess, TotalExcess } from './total-excess.js';

/** What the store must know of the time that a walk covers. */
export type Background = Pick<WindowJob, 'coveredBefore' | 'missesWithin'>;

const HINTS = 200;
/** Bounds the memory of a process. */
export const ROWS_IN_HAND = 27_000;

/** Stored rows near an instant, as grid units. They are the known rows for a walk that sees none. */
export async function hintsNear({ store }: Running, { name, grid }: Stream, instant: number): Promise<number[]> {
  return [...new Set((await store.knownTimes(name, instant, HINTS)).map((time) => grid.indexOf(time)))];
}

/** Carries out a walk: sends its orders, brings back the replies, and writes its verdicts to the ledger. */
export class Walker {
  /** The times of the records that came late. */
  readonly late: number[] = [];
  readonly #details = new Map<number, DetailFailures>();
  readonly #excess = new TotalExcess();

  private constructor(
    readonly run: Running,
    readonly stream: Stream,
    readonly walk: Walk,
    readonly learned: Learned,
    readonly background: Background,
  ) {}

  /** `spans` is the time to cover, and must not be empty. */
  static async start(run: Running, stream: Stream, spans: readonly Span[], background: Background): Promise<Walker> {
    const { source, grid } = stream;
    const { learned } = await run.store.sourceState(source);
    const life = lifeOf(source, run.now);
    const addresses = () => (source.http.pace === 'worker' && run.dispatcher?.workers()) || 1;
    const walk = new Walk({
      targets: union(spans.map((span) => toUnits(grid, span))),
      bounds: {
        start: Number.isFinite(life.start) ? grid.indexOf(life.start) : -Infinity,
        end: grid.indexOf(life.end - 1) + 1,
      },
      hints: await hintsNear(run, stream, (spans.at(-1) as Span).start),
      maxWidth: widestWindow(source, learned.maxSpan),
      day: unitsInDay(source),
      declaredCap: source.window.row_cap ?? null,
      rememberedCap: learned.rowCap ?? null,
      filePerUnit: source.filePerUnit,
      divisible: Object.keys(source.window.split_by ?? {}).length > 0,
      // One more than the source takes, so that a request is under way while an answer is stored.
      concurrency: () => (source.http.concurrency + 1) * addresses(),
      rowsInHand: run.dispatcher ? Infinity : ROWS_IN_HAND,
    });
    return new Walker(run, stream, walk, learned, background);
  }

  /** Until the walk has nothing more to ask. A `witness` is another partition, asked in place of one that has no rows. */
  async drive(witness?: Stream): Promise<void> {
    const underWay = new Map<Order, Promise<readonly [Order, WindowResult]>>();
    const send = (order: Order) => {
      const stream = order.purpose === 'cover' ? this.stream : (witness ?? this.stream);
      const { run } = this;
      const job = this.#jobFor(order, stream);
      const fetched = run.dispatcher?.fetch(job, run.signal) ?? fetchWindow(run, run.clients, job);
      const sent = fetched.then((result) => [order, result] as const);
      // Its failure is met in the race below, or does not matter because another came first.
      sent.catch(() => {});
      underWay.set(order, sent);
    };
    let writing: Promise<null> | null = null;
    for (;;) {
      for (let order = this.walk.next(); order; order = this.walk.next()) send(order);
      // Verdicts queue behind the answers being stored, and the next requests need not wait for that.
      writing ??= this.#writeVerdicts();
      if (!writing && underWay.size === 0) return;
      const done = await Promise.race(writing ? [writing, ...underWay.values()] : underWay.values());
      if (!done) {
        writing = null;
        continue;
      }
      const [order, result] = done;
      underWay.delete(order);
      this.#take(order, result, witness !== undefined && order.purpose !== 'cover');
    }
  }

  async finish(): Promise<void> {
    const { run, stream, walk } = this;
    walk.finish();
    await this.#writeVerdicts();
    // Under a total that is always too high every answer looks cut, so the limits that the walk made out are false.
    const totalExcess = this.#excess.steady;
    for (const warning of warningsOf(walk, stream, run.dataset.timezone)) {
      if (totalExcess === null || warning.code === walk.stopped?.code) run.tally.warn(warning);
    }
    if (walk.stopped) run.leftAlone.add(labelOf(stream));
    const { paging, totalExcess: _, ...limits } = this.learned;
    const learned =
      totalExcess === null
        ? { ...learnedFrom(walk.planner.situation(), limits, NOMINAL_LENGTH[stream.grid.unit]), paging }
        : { ...this.learned, totalExcess };
    if (JSON.stringify(learned) !== JSON.stringify(this.learned)) await run.store.remember(stream.source, learned);
  }

  #jobFor({ span, purpose, about }: Order, stream: Stream): WindowJob {
    const { run, walk } = this;
    const isExact = walk.docket.limits.cap?.alike === 'rows' || !walk.docket.limits.cap;
    return {
      stream: stream.name,
      run: run.id,
      now: run.now,
      window: span,
      purpose,
      cut: purpose === 'divide' && about ? { rows: about.rows, isExact } : null,
      retryTimeouts: widthOf(span) <= Math.max(walk.options.day, walk.planner.setbacks.widestAnswered),
      mustFit: !run.fitting.has(stream.source.name),
      habits: run.habits.get(stream.source.name) ?? {},
      coveredBefore: intersect(this.background.coveredBefore, [toTime(stream.grid, span)]),
      missesWithin: this.background.missesWithin,
    };
  }

  #take(
    order: Order,
    { reply, arrived, fingerprints, late, details, warnings, habits }: WindowResult,
    borrowed: boolean,
  ): void {
    const { run, walk } = this;
    const seenBefore = walk.rowsSeen;
    walk.report(order, reply, borrowed);
    if ('profile' in reply && reply.profile.rows > 0) run.fitting.add(this.stream.source.name);
    addHabits(run.habits.get(this.stream.source.name) ?? {}, habits);
    if ('profile' in reply && !borrowed) this.#excess.add(order.span, reply.profile);
    if (this.#excess.steady !== null) walk.planner.stopped ??= stopForExcess(this.stream.source, this.#excess.steady);
    if (details) this.#details.set(reply.id, details);
    for (const warning of warnings) run.tally.warnOfAnswer(warning);
    for (const time of late) this.late.push(time);
    run.tally.rowsSeen += walk.rowsSeen - seenBefore;
    run.tally.addRows(labelOf(this.stream), fingerprints, arrived);
    const { targets, unresolved, pending } = walk.docket;
    const width = (spans: readonly Span[]) => spans.reduce((sum, span) => sum + widthOf(span), 0);
    run.progress(1 - width(subtract(unresolved, [...pending.values()].flat())) / width(targets));
  }

  /** Null where there are none. */
  #writeVerdicts(): Promise<null> | null {
    const { grid } = this.stream;
    const verdicts = this.walk.docket.takeVerdicts().map(({ answer, findings }) => {
      const inTime = findings.map((finding) => {
        const { start, end } = toTime(grid, finding.span as Span);
        return { ...finding, span: { start, end: Math.min(end, this.run.now) } };
      });
      return { answer, findings: withoutFailedDetails(inTime, this.#details.get(answer), grid) };
    });
    return verdicts.length > 0 ? this.run.store.recordVerdicts(verdicts).then(() => null) : null;
  }
}
