// Holds a dataset against the truth. It reads what a user reads: a run's summary, and the view.
import { DAY } from '../../../src/core/duration.js';
import { ALL_TIME, contains, overlaps, type Span, subtract } from '../../../src/core/span.js';
import type { Gap, Summary } from '../../../src/sync/summary.js';
import { KINDS, type Setup } from './setup.js';
import { groupOf, type Item, startOfDay, type World } from './world.js';

export const VIOLATIONS = ['lost', 'twice', 'withdrawn', 'kept', 'needless gap', 'endless', 'crash'] as const;

export class Violation extends Error {
  constructor(
    readonly kind: (typeof VIOLATIONS)[number],
    message: string,
  ) {
    super(message);
  }
}

/** What the simulation knows of a run, and the product does not. */
export interface RunFacts {
  readonly command: 'run' | 'gaps';
  readonly startedAt: number;
  /** The end of the time that the run was for. */
  readonly until: number;
  /** The oldest moment that any of its answers showed. */
  asOf: number;
  readonly isDisturbed: boolean;
  /** The records that were kept from it in a way that cannot be detected. */
  readonly hidden: Set<Item>;
}

/** How long the rows of a day that went blank are held. */
export const HOLD = 7 * DAY;

const spanOf = ({ start, end }: Gap): Span =>
  start && end ? { start: Date.parse(start), end: Date.parse(end) } : ALL_TIME;

function refuse(kind: Violation['kind'], items: readonly Item[], what: string): void {
  if (items.length === 0) return;
  const named = items.slice(0, 3).map(({ id, at }) => `id ${id} of ${new Date(at).toISOString()}`);
  throw new Violation(kind, `${items.length} ${what}: ${named.join(', ')}`);
}

export class Oracle {
  /** Records that were hidden beyond detection in the last run that had to ask for their time. */
  readonly undetectable = new Set<Item>();
  /** Time that the source cannot give in full, and that may stay a gap. */
  readonly rightfulGaps: Span[] = [];
  #stored = new Set<Item>();
  #gaps: readonly Gap[] = [];
  readonly #updates: RunFacts[] = [];
  /** The moment that the latest complete update showed. */
  #confirmedAt = -Infinity;
  /** When each update began that met no fault and ended complete. */
  readonly #calmUpdates: number[] = [];

  /** `start` is where the dataset begins. It is null where the first run says that. */
  constructor(
    private readonly setup: Setup,
    private readonly world: World,
    private start: number | null,
  ) {}

  /** Throws a `Violation`. `versions` has one number for each record in the view. */
  check(run: RunFacts, summary: Summary, versions: readonly number[]): void {
    const rows = versions.map((version) => this.world.items[version] as Item);
    const stored = new Set(rows);
    const open = [...summary.gaps, ...summary.unconfirmed];
    this.start ??= summary.range && Date.parse(summary.range.start);

    refuse('withdrawn', this.#wronglyWithdrawn(run, stored), 'records were withdrawn that are to be kept');
    refuse('lost', this.#lost(run, open, stored), 'records are missing from time called complete');
    refuse('twice', this.#doubles(rows, open), 'records are stored twice in time called complete');
    if (run.command === 'run' && summary.complete && !run.isDisturbed) {
      this.#calmUpdates.push(run.startedAt);
      refuse('kept', this.#wronglyKept(run, rows), 'deleted records are still shown');
    }
    this.#stored = stored;
    this.#gaps = open;
    if (run.command === 'run') this.#updates.push(run);
    if (run.command === 'run' && summary.complete) this.#confirmedAt = run.asOf;
  }

  /** Whether the latest run left this version in the view. */
  isStored(item: Item): boolean {
    return this.#stored.has(item);
  }

  /** After the faults have ended, a run leaves open only what the source cannot give. */
  checkEnd({ complete, gaps, unconfirmed, warnings }: Summary): void {
    const open = [...gaps, ...unconfirmed];
    const needless = open.find((gap) => subtract([spanOf(gap)], this.rightfulGaps).length > 0);
    if (needless) throw new Violation('needless gap', JSON.stringify(needless));
    if (!complete && open.length === 0) throw new Violation('needless gap', JSON.stringify(warnings));
  }

  /** The source had this version in every answer of the run, or would have but for its retention. */
  #stands(item: Item, { asOf }: RunFacts): boolean {
    return item.since <= asOf && item.until > this.world.now;
  }

  /** A date stands for its whole day, so a gap in any part of the day may hold the record. */
  #isIn(gaps: readonly Gap[], { at }: Item, partition: string | null): boolean {
    const time = { start: at, end: at + (this.setup.time === 'date' ? DAY : 1) };
    return gaps.some((gap) => gap.partition === partition && overlaps(spanOf(gap), time));
  }

  #isOpen(open: readonly Gap[], item: Item): boolean {
    return item.partitions.some((partition) => this.#isIn(open, item, partition));
  }

  #doubles(rows: readonly Item[], open: readonly Gap[]): Item[] {
    const ids = new Set<number>();
    return rows.filter((item) => !this.#isOpen(open, item)).filter(({ id }) => ids.has(id) || !ids.add(id));
  }

  #lost(run: RunFacts, open: readonly Gap[], stored: ReadonlySet<Item>): Item[] {
    const { setup, world } = this;
    const owed = KINDS[setup.kind].coversTime ? { start: this.start ?? Infinity, end: run.until } : ALL_TIME;
    // An update answers for all the time that it leaves no gap in, and `gaps` for the gaps that it closes.
    const isCalledComplete = (item: Item) =>
      item.partitions.some(
        (partition) =>
          !this.#isIn(open, item, partition) && (run.command === 'run' || this.#isIn(this.#gaps, item, partition)),
      );
    // What expires unseen is known to be lacking only where the config says how long the source keeps it.
    const canBeKnown = (item: Item) => !world.isExpired(item) || setup.config.covers !== undefined;
    // An old version stays where its record changed beyond the lookback, or until its own time can be asked for.
    const isOutdated = (item: Item) =>
      [...stored].some((old) => old.id === item.id && (item.cameUnseen || this.#isOpen(open, old)));
    // An update that ends with gaps need not have asked again for time that was fetched before the record came.
    const awaitsUpdate = ({ at, since }: Item) =>
      open.length > 0 &&
      since > this.#confirmedAt &&
      this.#updates.some(({ asOf, until }) => at < until && asOf < since);
    return world.items.filter(
      (item) =>
        !stored.has(item) &&
        this.#stands(item, run) &&
        contains(owed, item.at) &&
        (setup.onlyGroup === null || groupOf(item) === setup.onlyGroup) &&
        canBeKnown(item) &&
        !isOutdated(item) &&
        !awaitsUpdate(item) &&
        !run.hidden.has(item) &&
        !this.undetectable.has(item) &&
        isCalledComplete(item),
    );
  }

  #wronglyWithdrawn(run: RunFacts, stored: ReadonlySet<Item>): Item[] {
    const rows = [...stored];
    const { coversTime, withdraws } = KINDS[this.setup.kind];
    const isReplaced = (item: Item) => rows.some(({ id }) => id === item.id);
    // To a replica that lags, a record that it has yet to get is one that was deleted, unless it is among the newest.
    const looksDeleted = (item: Item) =>
      isReplaced(item) ||
      (withdraws && (!coversTime || rows.some((row) => row.at >= item.at && this.world.has(row, run.asOf))));
    return [...this.#stored].filter((item) => {
      if (stored.has(item)) return false;
      if (item.until <= this.world.now) return !withdraws && !isReplaced(item);
      return !(item.since > run.asOf && looksDeleted(item));
    });
  }

  #wronglyKept(run: RunFacts, rows: readonly Item[]): Item[] {
    const { coversTime, withdraws } = KINDS[this.setup.kind];
    if (!withdraws) return [];
    const deleted = rows.filter((item) => item.until <= run.startedAt && !item.wentUnseen);
    return deleted.filter((item) => !(coversTime && this.#isHeld(item, rows, run)));
  }

  /** A row is withdrawn only between survivors, and one whose whole day went blank only after a while. */
  #isHeld(item: Item, rows: readonly Item[], run: RunFacts): boolean {
    const isBeside = (other: Item) => other.partitions.some((partition) => item.partitions.includes(partition));
    const survivors = rows.filter((row) => isBeside(row) && this.world.has(row));
    if (!survivors.some(({ at }) => at < item.at) || !survivors.some(({ at }) => at >= item.at)) return true;
    const isOfDay = (other: Item) => isBeside(other) && startOfDay(other.at) === startOfDay(item.at);
    if (survivors.some(isOfDay)) return false;
    const firstMissed = this.#calmUpdates.find((began) => began >= item.until) as number;
    return run.startedAt <= firstMissed + HOLD;
  }
}
