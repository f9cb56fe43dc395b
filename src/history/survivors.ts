// A row is withdrawn only between survivors: stored rows that the source served in this run, one older than it and one
// as new or newer. This file decides which absent rows are held for want of them, and what must be asked to find them.

import { greatest, least, min, pairs, rollup } from 'd3-array';
import { DAY } from '../core/duration.js';
import { keptFromOf } from '../core/ledger.js';
import { ALL_TIME, contains, encloses, overlaps, type Span, union } from '../core/span.js';
import type { LedgerFinding } from './evidence.js';

/** How long a wholly blank stretch is held before its rows are withdrawn. */
export const HOLD = 7 * DAY;

/** A stored row that complete answers of one stream lack, and whose place no other row has taken. */
export interface Absence {
  readonly source: number;
  readonly stream: number;
  /** Null for a row of a catalogue, and for one whose time is unreadable. */
  readonly at: number | null;
  /** The row's day or, for one without a time, the window that brought it. Null for a catalogue. */
  readonly stretch: Span | null;
  /** The first and the latest complete answer that lacked it. */
  readonly first: Pick<LedgerFinding, 'run' | 'storedAt'>;
  readonly last: Pick<LedgerFinding, 'run' | 'storedAt'>;
  readonly isConfirmed: boolean;
  readonly canAsk: boolean;
}

/** Why an absent row is not withdrawn. */
export type Hold =
  /** This run has not asked for the row, or for the rows that could be its survivors. */
  | 'unchecked'
  /** No older row survives: the source has a retention. */
  | 'expired'
  /** No row as new or newer survives: the answers may come from a replica that lags. */
  | 'lagging'
  /** No row of its day survives, or of its whole stream. */
  | 'blank'
  /** Too many rows went at once. */
  | 'mass';

/** The times of the first and the last row without a miss in some span. For a catalogue, only their presence counts. */
export type UnmissedRows = { readonly first: number; readonly last: number } | null;

export interface StreamAbsences {
  readonly absences: readonly Absence[];
  /** By the start of a day, how many of its rows are lacking because their key has turned up elsewhere. */
  readonly moved: ReadonlyMap<number, number>;
  readonly ledger: readonly LedgerFinding[];
  readonly run: number;
  canAsk(time: number): boolean;
  /** The time for which the source can be asked. */
  readonly reach: Span;
}

/** The survivors of one stream. Look up the rows without a miss in each of `spans`, and give them to `setRows`. */
export class Survivors {
  /** They divide time wherever an answer below could change, so that each lies wholly in a day or outside it. */
  readonly spans: readonly (Span | null)[];
  /** The source was already known to keep nothing before this. */
  readonly #keptFrom: number;
  readonly #completed: readonly Span[];
  readonly #absentByDay: ReadonlyMap<number | undefined, number>;
  #unmissed: { readonly span: Span; readonly first: number; readonly last: number; readonly isSeen: boolean }[] = [];
  #oldest = Infinity;
  #newest = -Infinity;
  #olderToAsk: number[] = [];
  #newerToAsk: number[] = [];
  readonly #isAlive = new Map<string, boolean>();

  constructor(private readonly facts: StreamAbsences) {
    const { absences, ledger, run } = facts;
    this.#keptFrom = keptFromOf(ledger);
    this.#absentByDay = rollup(
      absences,
      ({ length }) => length,
      ({ stretch }) => stretch?.start,
    );
    const complete = ledger.filter((finding) => finding.run === run && finding.outcome === 'complete');
    this.#completed = union(complete.map(({ span }) => span ?? ALL_TIME));
    const bounds = [...this.#completed, ...absences.flatMap(({ stretch }) => stretch ?? [])];
    const edges = new Set([this.#keptFrom, Infinity, ...bounds.flatMap(({ start, end }) => [start, end])]);
    this.spans = absences.some(({ stretch }) => stretch)
      ? pairs(
          [...edges].sort((a, b) => a - b),
          (start, end) => ({ start, end }),
        ).filter((span) => span.end > this.#keptFrom || this.#isCompleted(span))
      : [null];
  }

  setRows(rows: readonly UnmissedRows[]): void {
    this.#unmissed = this.spans.flatMap((each, index) => {
      const [span, found] = [each ?? ALL_TIME, rows[index]];
      return found ? [{ span, ...found, isSeen: this.#isCompleted(span) }] : [];
    });
    const seen = this.#unmissed.filter(({ isSeen }) => isSeen);
    this.#oldest = seen[0]?.first ?? Infinity;
    this.#newest = seen.at(-1)?.last ?? -Infinity;

    // The nearest row usually survives. Where the day is blank, the farthest tells a blank stretch from a source's end.
    const { absences, canAsk, reach } = this.facts;
    const recent = absences.filter(
      ({ at, last }) => at !== null && at >= this.#keptFrom && last.run === this.facts.run,
    );
    const toAsk = (absence: Absence | undefined, outward: (at: number) => number[]) => {
      const times =
        absence?.at == null ? [] : outward(absence.at).filter((time) => contains(reach, time) && canAsk(time));
      return absence && !this.#hasSurvivorIn(absence.stretch)
        ? [...times.slice(0, 1), ...times.slice(-1)]
        : times.slice(0, 1);
    };
    const unseen = this.#unmissed.flatMap(({ first, last, isSeen }) => (isSeen ? [] : [first, last]));
    this.#olderToAsk = toAsk(
      least(recent, ({ at }) => at),
      (at) => (at <= this.#oldest ? unseen.filter((time) => time < at).reverse() : []),
    );
    this.#newerToAsk = toAsk(
      greatest(recent, ({ at }) => at),
      (at) => (at > this.#newest ? unseen.filter((time) => time >= at) : []),
    );
  }

  /** The times of stored rows that must be asked for, because they may be the survivors that an absent row lacks. */
  get timesToAsk(): number[] {
    return [...this.#olderToAsk, ...this.#newerToAsk];
  }

  /** Null for a row between survivors. `releasesBlank` says whether a blank stretch has been held for long enough. */
  holdOf({ at, stretch, last }: Absence, releasesBlank: boolean): Hold | null {
    const isOldest = at !== null && at <= this.#oldest;
    if (isOldest && at <= this.#keptFrom) return 'expired';
    if (last.run !== this.facts.run) return 'unchecked';
    if (at !== null) {
      const isNewest = at > this.#newest;
      if ((isOldest && this.#olderToAsk.length > 0) || (isNewest && this.#newerToAsk.length > 0)) return 'unchecked';
      if (isNewest) return isOldest ? 'blank' : 'lagging';
      if (isOldest) return 'expired';
    }
    return this.isBlank(stretch) && !releasesBlank ? 'blank' : null;
  }

  /**
   * Whether no row of the stretch is served any more. A day most of whose keys turn up on other days has moved, and is
   * not blank.
   */
  isBlank(stretch: Span | null): boolean {
    const hasMoved =
      stretch !== null && (this.facts.moved.get(stretch.start) ?? 0) > (this.#absentByDay.get(stretch.start) ?? 0);
    return !hasMoved && !this.#hasSurvivorIn(stretch);
  }

  /** Whether every row from `at` up to `until` is absent. */
  isAfterAllRows(at: number, until: number): boolean {
    return !this.#unmissed.some(({ first, last, isSeen }) => !isSeen && last >= at && first < until);
  }

  /** The time of the oldest row after an expired one that is not known to be absent. */
  keptFromAfter(expired: number): number {
    return min(this.#unmissed.flatMap(({ first, last }) => [first, last]).filter((time) => time >= expired)) ?? expired;
  }

  #hasSurvivorIn(stretch: Span | null): boolean {
    const id = `${stretch?.start} ${stretch?.end}`;
    const isAlive = this.#isAlive.get(id) ?? this.#unmissed.some(({ span }) => overlaps(span, stretch ?? ALL_TIME));
    this.#isAlive.set(id, isAlive);
    return isAlive;
  }

  #isCompleted(span: Span): boolean {
    return this.#completed.some((complete) => encloses(complete, span));
  }
}

/** Whether a held row is to be asked for in a run at `now`: in every run while `HOLD` lasts, and then ever less often. */
export function isDue({ first, last }: Absence, now: number): boolean {
  const absentFor = last.storedAt - first.storedAt;
  return absentFor < HOLD || now - last.storedAt >= absentFor / 4;
}
