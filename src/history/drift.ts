// Whether a source's latest rows have other fields than it used to send. It goes by stored rows alone, so a change
// shows however many runs its rows were spread over.
import { group, groups, min } from 'd3-array';
import type { FieldKind } from '../records/field-kinds.js';

export interface DriftRow {
  /** The run that brought it. */
  readonly run: number;
  readonly stream: number;
  readonly keyHash: string;
  readonly at: number | null;
  readonly isAmendment: boolean;
  /** A later version has taken its place. */
  readonly isReplaced: boolean;
  readonly kinds: ReadonlyMap<string, FieldKind>;
  /** For each of the dataset's fields, whether it has a readable value. */
  readonly filled: readonly boolean[];
}

export type FieldDrift = { readonly field: string; readonly rows: number } & (
  | { readonly change: 'vanished' | 'appeared' }
  | { readonly change: 'kind'; readonly from: FieldKind; readonly to: FieldKind }
);

/** Fewer rows than this show nothing, before a change or after it. */
export const FEWEST_ROWS = 20;
/** A field that fewer rows than this share have is rare, and may come and go. */
const LEAST_SHARE = 0.3;
/** A kind, or a typed value, is the rule if this share of the rows had it. */
const USUAL_SHARE = 0.8;
/** A change counts if chance would give it less often than this. */
const MOST_CHANCE = 1e-6;

type Test = (row: DriftRow) => boolean;

const shareOf = (rows: readonly DriftRow[], test: Test) => rows.filter(test).length / rows.length;

function longestStreak(rows: readonly DriftRow[], test: Test): number {
  let [longest, streak] = [0, 0];
  for (const row of rows) {
    streak = test(row) ? streak + 1 : 0;
    longest = Math.max(longest, streak);
  }
  return longest;
}

/** Rows of one source, divided into those that may show a change and those that only show what came before. */
export class DriftSample {
  /** The latest first. */
  readonly #later: DriftRow[] = [];
  readonly #earlier: DriftRow[] = [];
  readonly #replaced: Map<string, DriftRow[]>;

  /** `rows` are in the order of time, the newest first. */
  constructor(rows: readonly DriftRow[]) {
    this.#replaced = group(
      rows.filter(({ isReplaced }) => isReplaced),
      ({ keyHash }) => keyHash,
    );
    const streams = new Set<number>();
    let oldest = Infinity;
    for (const [, own] of groups(rows, ({ run }) => run).sort(([a], [b]) => a - b)) {
      // A new partition has nothing to be held against, and a backfill of older time is no change of the source.
      const isFirst = ({ stream, isReplaced }: DriftRow) => isReplaced || !streams.has(stream);
      const isBackfill = ({ at, isAmendment }: DriftRow) => !isAmendment && at !== null && at < oldest;
      this.#earlier.unshift(...own.filter(isFirst));
      this.#later.unshift(...own.filter((row) => !isFirst(row) && !isBackfill(row)));
      oldest = Math.min(oldest, min(own.filter(isFirst), ({ at }) => at) ?? Infinity);
      for (const { stream } of own) streams.add(stream);
    }
  }

  /** The latest `count` rows that pass the test, and the rows of their partitions that came before them. */
  #split(count: (later: readonly DriftRow[]) => number, test: Test = () => true) {
    const later = this.#later.filter(test);
    const recent = later.slice(0, count(later));
    const streams = new Set(recent.map(({ stream }) => stream));
    const before = [...later.slice(recent.length), ...this.#earlier.filter(test)];
    return { recent, before: before.filter(({ stream }) => streams.has(stream)) };
  }

  /** The latest rows, if they all lack what enough of the earlier ones had. */
  #lacking(has: Test, leastShare: number, among?: Test): DriftRow[] | null {
    const { recent, before } = this.#split((later) => (later.some(has) ? later.findIndex(has) : Infinity), among);
    if (Math.min(recent.length, before.length) < FEWEST_ROWS) return null;
    const share = shareOf(before, has);
    // Rows come in clusters, such as those of a weekend, so the earlier streaks count beside chance.
    const isUnusual = recent.length > 2 * longestStreak(before, (row) => !has(row));
    return share >= leastShare && (1 - share) ** recent.length < MOST_CHANCE && isUnusual ? recent : null;
  }

  /** Whether the source adds this value to a record some time after it first serves it. */
  #comesLater(has: Test): boolean {
    const latest = this.#later[0]?.run;
    const gained = this.#later.filter((row) => has(row) && this.#replaced.get(row.keyHash)?.some((old) => !has(old)));
    return gained.some(({ run }) => run === latest) || gained.length > this.#replaced.size / 2;
  }

  #driftOf(field: string): FieldDrift | null {
    const has: Test = ({ kinds }) => kinds.has(field);
    const lacking = this.#lacking(has, LEAST_SHARE);
    if (lacking) return this.#comesLater(has) ? null : { field, change: 'vanished', rows: lacking.length };

    const { recent, before } = this.#split((later) => later.findLastIndex(has) + 1);
    const rows = recent.filter(has).length;
    const share = rows / recent.length;
    const isNew = !before.some(has) && share >= LEAST_SHARE && (1 - share) ** before.length < MOST_CHANCE;
    if (isNew && Math.min(rows, before.length) >= FEWEST_ROWS) return { field, change: 'appeared', rows };

    const to = this.#later.find(has)?.kinds.get(field);
    const changed = to && this.#lacking((row) => row.kinds.get(field) !== to, USUAL_SHARE, has);
    const from = [...this.#later, ...this.#earlier]
      .find((row) => has(row) && row.kinds.get(field) !== to)
      ?.kinds.get(field);
    return to && changed && from ? { field, change: 'kind', from, to, rows: changed.length } : null;
  }

  /** The fields that have changed. Those inside such a field are left out. */
  drifts(): FieldDrift[] {
    const counts = new Map<string, number>();
    for (const { kinds } of [...this.#later, ...this.#earlier])
      for (const field of kinds.keys()) counts.set(field, (counts.get(field) ?? 0) + 1);
    const found = [...counts].flatMap(
      ([field, rows]) => (rows >= LEAST_SHARE * FEWEST_ROWS && this.#driftOf(field)) || [],
    );
    return found.filter(({ field }) => !found.some((outer) => field.startsWith(`${outer.field}.`)));
  }

  /** If the typed field at `index` was usually filled and has turned mostly empty: in how many of the latest rows. */
  emptied(index: number): { readonly empty: number; readonly rows: number } | null {
    const has: Test = ({ filled }) => filled[index] === true;
    const lacks: Test = (row) => !has(row);
    // The change lies where the empty rows are furthest ahead of the filled ones.
    const { recent, before } = this.#split((later) => {
      let [lead, most, count] = [0, 0, 0];
      for (const [place, row] of later.entries()) {
        lead += has(row) ? -1 : 1;
        if (lead > most) [most, count] = [lead, place + 1];
      }
      return count;
    });
    const empty = recent.filter(lacks).length;
    if (Math.min(empty, before.length) < FEWEST_ROWS || shareOf(recent.slice(0, FEWEST_ROWS), lacks) <= 0.5)
      return null;
    const wasUsual = shareOf(before, has) >= USUAL_SHARE && empty > 2 * longestStreak(before, lacks);
    return wasUsual && !this.#comesLater(has) ? { empty, rows: recent.length } : null;
  }
}

/** The changes that this run's rows are the first to show. */
export function newDrifts(rows: readonly DriftRow[], run: number): FieldDrift[] {
  if (!rows.some((row) => row.run >= run)) return [];
  const drifts = new DriftSample(rows).drifts();
  const known = drifts.length > 0 ? new DriftSample(rows.filter((row) => row.run < run)).drifts() : [];
  return drifts.filter(({ field, change }) => !known.some((old) => old.field === field && old.change === change));
}
