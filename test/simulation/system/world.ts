import { DAY, SECOND } from '../../../src/core/duration.js';
import { type Dice, seeded } from '../dice.js';
import type { Limits, Setup } from './setup.js';

/** One version of a record, and when the source had it. */
export interface Item {
  readonly id: number;
  /** Unique among all versions of all records. It is served as a field, so a stored row names its version. */
  readonly version: number;
  /** The value of the time field. */
  readonly at: number;
  /** Unique, and in the order of time. */
  readonly rank: number;
  /** Unique, and in no order. */
  readonly lot: number;
  /** The record as the source serves it. */
  readonly json: string;
  /** The partitions that list it. */
  readonly partitions: readonly (string | null)[];
  /** How many times an answer has it. */
  readonly copies: number;
  readonly since: number;
  /** When it was deleted, or another version took its place. */
  until: number;
  /** It came, or went, further back than the lookback, where no update has to look. */
  readonly cameUnseen: boolean;
  wentUnseen: boolean;
}

type Change = Partial<Pick<Item, 'at' | 'partitions' | 'cameUnseen'>>;

/** The values of a field, and of a query parameter, that divides the records evenly. */
export const GROUPS = ['a', 'b', 'c', 'd'];
export const groupOf = ({ id }: Pick<Item, 'id'>): string => GROUPS[id % GROUPS.length] as string;

export const dayText = (instant: number): string => new Date(instant).toISOString().slice(0, 10);
export const startOfDay = (instant: number): number => Math.floor(instant / DAY) * DAY;

/** The true time, and every record that the source has ever had. */
export class World {
  /** By version. */
  readonly items: Item[] = [];
  /** By partition, the limits that take the place of the source's. */
  readonly limits = new Map<string | null, Partial<Limits>>();
  #lastId = 0;

  constructor(
    private readonly setup: Setup,
    private readonly dice: Dice,
    public now: number,
  ) {}

  isExpired(item: Item, instant = this.now): boolean {
    return item.at < instant - this.setup.retention;
  }

  has(item: Item, instant = this.now): boolean {
    return item.since <= instant && instant < item.until && !this.isExpired(item, instant);
  }

  served(instant = this.now): Item[] {
    return this.items.filter((item) => this.has(item, instant));
  }

  /** Lets time pass, in which records are published at the source's rate. */
  pass(duration: number, rate = this.setup.rate): void {
    const end = this.now + duration;
    while (this.now < end) {
      const step = Math.min(end, startOfDay(this.now) + DAY) - this.now;
      const isQuiet = this.setup.restsOnWeekends && new Date(this.now).getUTCDay() % 6 === 0;
      const { isSteady, partitions } = this.setup;
      for (const partition of isSteady && !isQuiet && this.now === startOfDay(this.now) ? partitions : [])
        for (let n = 0; n < rate; n++) this.publish(this.now, this.now, partition);
      const count =
        isQuiet || isSteady ? 0 : Math.floor((rate * (0.5 + this.dice.next()) * step) / DAY + this.dice.next());
      for (let n = 0; n < count; n++) {
        const instant = this.now + Math.floor((this.dice.next() * step) / SECOND) * SECOND;
        this.publish(instant, instant);
      }
      this.now += step;
    }
  }

  /** A new record. It is late if its time lies before now. */
  publish(at = this.now, since = this.now, partition?: string | null): Item {
    const { partitions, shareOfCopies } = this.setup;
    const copies = this.dice.chance(shareOfCopies) ? 2 : 1;
    const record = {
      id: ++this.#lastId,
      partitions: [partition ?? this.dice.oneOf(partitions)],
      copies,
      cameUnseen: false,
    };
    return this.#add(record, at, since);
  }

  amend(item: Item, change: Change = {}): Item {
    this.delete(item, change.cameUnseen);
    return this.#add({ ...item, cameUnseen: false, ...change }, change.at ?? item.at, this.now);
  }

  delete(item: Item, isUnseen = false): void {
    item.until = this.now;
    item.wentUnseen = isUnseen;
  }

  #add(record: Pick<Item, 'id' | 'partitions' | 'copies' | 'cameUnseen'>, instant: number, since: number): Item {
    const version = this.items.length;
    const seconds = Math.floor(instant / SECOND);
    const at = this.setup.time === 'date' ? startOfDay(instant) : seconds * SECOND;
    const { id, partitions, copies, cameUnseen } = record;
    const time = new Date(at).toISOString().slice(0, this.setup.time === 'date' ? 10 : undefined);
    const item: Item = {
      id,
      version,
      at,
      rank: seconds * 1e5 + version,
      lot: Math.floor(seeded(id)() * 1e9) * 1e5 + version,
      json: JSON.stringify({ id, version, at: time, group: groupOf(record) }),
      partitions,
      copies,
      since,
      until: Infinity,
      cameUnseen,
      wentUnseen: false,
    };
    this.items.push(item);
    return item;
  }
}
