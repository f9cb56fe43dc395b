// Looks at every open key before any is settled, to find what must be fetched again and which withdrawals to hold.

import { greatest, group, rollup, sum } from 'd3-array';
import type { DatasetConfig } from '../config/dataset.js';
import { toTime, toUnits } from '../core/grid.js';
import { keptFromOf } from '../core/ledger.js';
import { intersection, type Span, union } from '../core/span.js';
import { assessKey, type RowRefetch } from './assess.js';
import { createEvidence, type LedgerFinding } from './evidence.js';
import { type ConfigRules, configRules } from './rules.js';
import type { OpenKeys } from './settle.js';
import { type StoredStream, type StreamIndex, type StreamName, streamsById } from './streams.js';
import { type Absence, HOLD, type Hold, isDue, Survivors } from './survivors.js';

export interface SettleOptions {
  readonly run: number;
  readonly allowWithdrawals: boolean;
  /** The sources that this run asked. */
  readonly sources: readonly string[];
}

/** Time that must be asked for again before a key can be settled. */
export interface RefetchRequest {
  readonly stream: StreamName;
  /** Null for a catalogue. */
  readonly span: Span | null;
}

/** How many records of a source a run was the first to miss, either in blank stretches or among served rows. */
export interface MissingRecords {
  readonly source: number;
  readonly run: number;
  readonly isBlank: boolean;
  readonly missing: number;
}

/** The absent rows of one stream that are kept for one reason. */
export interface HeldRows {
  readonly stream: StreamName;
  readonly hold: Exclude<Hold, 'unchecked'>;
  readonly rows: number;
  /** How many of them this run was the first to miss, and how many have been absent for less than `HOLD`. */
  readonly newlyAbsent: number;
  readonly recentlyAbsent: number;
  /** Their days. A null is a whole catalogue. */
  readonly spans: readonly (Span | null)[];
}

/** A stream whose oldest rows the source no longer serves. */
export interface Retention {
  readonly stream: StreamName;
  /** From the newest expired row to the oldest that is still served. */
  readonly span: Span;
  /** The run that first missed the newest expired row. */
  readonly since: number;
}

export interface ScanResult {
  readonly refetchRequests: RefetchRequest[];
  /** Of the run's sources. */
  readonly held: readonly HeldRows[];
  readonly retentions: readonly Retention[];
  /** The rules for `decideKeys`, under which held withdrawals are not made. */
  readonly rules: ConfigRules;
}

/** Withdrawals are held if they are more than this many, and more than a fifth of the rows that were fetched again. */
export const MOST_UNCHECKED_WITHDRAWALS = 10;

const mergeSpans = (spans: readonly (Span | null)[]): (Span | null)[] =>
  spans.includes(null) ? [null] : union(spans.filter((span) => span !== null));

/** The streams and the time that a run completed, from the ledger of one source. A null span is a whole catalogue. */
export function completedBy(run: number, ledger: readonly LedgerFinding[]) {
  const complete = ledger.filter((finding) => finding.run === run && finding.outcome === 'complete');
  return {
    streams: [...new Set(complete.map(({ stream }) => stream))],
    spans: mergeSpans(complete.map(({ span }) => span)),
  };
}

/** Call `add` with all the open keys in batches of any size, then `survivors`, then `largeLosses`, then `finish`. */
export class OpenKeyScan {
  readonly rules: ConfigRules;
  readonly #refetches = new Map<string, RowRefetch>();
  readonly #absences: Absence[] = [];
  readonly #moved = new Map<number, Map<number, number>>();
  readonly #ledgers = new Map<number, LedgerFinding[]>();
  readonly #survivors = new Map<number, Survivors>();
  #massLosses: readonly MissingRecords[] = [];

  /** `now` is the earlier of the present and the run's start. The run asks for nothing later. */
  constructor(
    dataset: DatasetConfig,
    private readonly index: StreamIndex,
    private readonly options: SettleOptions,
    private readonly now: number,
  ) {
    this.rules = configRules(dataset, index, now);
  }

  add({ keys, ledger }: OpenKeys): void {
    const rules = { ...this.rules, evidence: createEvidence(ledger) };
    for (const [stream, findings] of group(ledger, ({ stream }) => stream)) this.#ledgers.set(stream, findings);
    for (const { refetches, absences, moved } of keys.map((versions) => assessKey(versions, rules))) {
      for (const refetch of refetches) this.#ask(refetch);
      for (const absence of absences) this.#absences.push(absence);
      for (const { stream, day } of moved) {
        const days = this.#moved.get(stream) ?? new Map<number, number>();
        this.#moved.set(stream, days.set(day, (days.get(day) ?? 0) + 1));
      }
    }
  }

  /** By stream. The store looks up the rows of each before the scan goes on. */
  survivors(): ReadonlyMap<number, Survivors> {
    for (const [stream, absences] of group(this.#absences, ({ stream }) => stream)) {
      const source = this.rules.source((absences[0] as Absence).source);
      const ledger = this.#ledgers.get(stream) ?? [];
      const evidence = createEvidence(ledger);
      const canAsk = (time: number) => evidence.canAsk(stream, { start: time, end: time + 1 }, source);
      const moved = this.#moved.get(stream) ?? new Map();
      this.#survivors.set(
        stream,
        new Survivors({ absences, moved, ledger, run: this.options.run, canAsk, reach: source.reach }),
      );
    }
    return this.#survivors;
  }

  /** The losses that may have to be held. A loss stays with the run that first saw it, so that a later run over other time cannot pass it. */
  largeLosses(): MissingRecords[] {
    const losses = new Map<string, MissingRecords>();
    for (const absence of this.#absences.filter((each) => !this.#isAllowed(each) && this.#holdOf(each) === null)) {
      const loss = this.#lossOf(absence);
      const id = JSON.stringify(loss);
      losses.set(id, { ...loss, missing: (losses.get(id)?.missing ?? 0) + 1 });
    }
    return [...losses.values()].filter(({ missing }) => missing > MOST_UNCHECKED_WITHDRAWALS);
  }

  /** Takes each large loss with `refetched`: the source's rows that were stored before that run, in what it completed. */
  finish(counted: readonly (MissingRecords & { readonly refetched: number })[]): ScanResult {
    this.#massLosses = counted.filter(({ missing, refetched }) => missing * 5 > refetched);
    const held: HeldRows[] = [];
    const retentions: Retention[] = [];
    const newestExpired = new Map<number, number>();
    for (const [id, absences] of group(this.#absences, ({ stream }) => stream)) {
      const { source } = absences[0] as Absence;
      if (!this.#isAsked(source)) continue;
      const [stream, survivors] = [this.#nameOf(id), this.#survivors.get(id) as Survivors];
      const byHold = group(absences, (absence) => this.#holdOf(absence));
      const expired = greatest(byHold.get('expired') ?? [], ({ at }) => at);
      // One faulty answer must not pass for a retention, so the first sign of one is asked for again.
      const isInDoubt =
        expired?.canAsk && !expired.isConfirmed && keptFromOf(this.#ledgers.get(id) ?? []) === -Infinity;
      for (const time of survivors.timesToAsk) this.#ask({ source, stream: id, span: { start: time, end: time + 1 } });
      for (const [hold, some] of byHold) {
        for (const absence of hold === 'expired' ? [expired as Absence] : some) {
          if (this.#needsAsking(absence, hold) || (absence === expired && isInDoubt)) this.#askFor(absence);
        }
        if (hold && hold !== 'unchecked') held.push(this.#heldRows(stream, hold, some));
      }
      if (expired?.at == null || isInDoubt) continue;
      newestExpired.set(id, expired.stretch?.start ?? expired.at);
      retentions.push({
        stream,
        since: expired.first.run,
        span: { start: expired.at, end: survivors.keptFromAfter(expired.at) },
      });
    }
    const needed = [...this.#refetches.values()].filter(({ source }) => this.#isAsked(source));
    const spans = rollup(
      needed,
      (some) => mergeSpans(some.map(({ span }) => span)),
      ({ stream }) => stream,
    );
    return {
      refetchRequests: this.index.streams.flatMap(({ id }) =>
        (spans.get(id) ?? []).map((span) => ({ stream: this.#nameOf(id), span })),
      ),
      held,
      retentions,
      rules: {
        ...this.rules,
        holdOf: (absence) => this.#holdOf(absence),
        // The newest expired day stays open. Should its rows come back, the source has no retention after all.
        isLongExpired: ({ stream, at }) => at !== null && at < (newestExpired.get(stream) ?? -Infinity),
      },
    };
  }

  #holdOf(absence: Absence): Hold | null {
    const survivors = this.#survivors.get(absence.stream);
    if (!survivors || !this.#isAsked(absence.source)) return 'unchecked';
    const hold = survivors.holdOf(
      absence,
      this.#isAllowed(absence) || absence.last.storedAt - absence.first.storedAt >= HOLD,
    );
    if (hold || this.#massLosses.length === 0) return hold;
    const { source, isBlank } = this.#lossOf(absence);
    const isMass = this.#massLosses.some((loss) => loss.source === source && loss.isBlank === isBlank);
    return isMass ? (isBlank ? 'blank' : 'mass') : null;
  }

  #lossOf({ source, stream, stretch, first }: Absence): Omit<MissingRecords, 'missing'> {
    return { source, run: first.run, isBlank: this.#survivors.get(stream)?.isBlank(stretch) ?? false };
  }

  /** A row that may be withdrawn needs a second miss. A held one is asked for again by later runs, however old it is. */
  #needsAsking(absence: Absence, hold: Hold | null): boolean {
    if (!absence.canAsk) return false;
    if (hold === null) return !absence.isConfirmed;
    if (absence.last.run === this.options.run) return false;
    const isAmongServed = hold !== 'expired' && !this.#lossOf(absence).isBlank;
    return isAmongServed || this.#isAllowed(absence) || isDue(absence, this.now);
  }

  #askFor({ source, stream, at, stretch, first, last }: Absence): void {
    // A replica that lagged also lacked the time after its newest row, in which no row is stored that could be missed.
    const isNewest =
      at !== null && last.run !== this.options.run && this.#survivors.get(stream)?.isAfterAllRows(at, first.storedAt);
    const span = at === null ? stretch : { start: at, end: isNewest ? Math.max(at + 1, first.storedAt) : at + 1 };
    this.#ask({ source, stream, span });
  }

  #ask(refetch: RowRefetch): void {
    const { grid, reach } = this.rules.source(refetch.source);
    // A source is asked for whole units, as far as it reaches.
    const span = refetch.span && grid && intersection(toTime(grid, toUnits(grid, refetch.span)), reach);
    this.#refetches.set(`${refetch.stream} ${span?.start} ${span?.end}`, { ...refetch, span });
  }

  #heldRows(stream: StreamName, hold: HeldRows['hold'], absences: readonly Absence[]): HeldRows {
    return {
      stream,
      hold,
      rows: absences.length,
      newlyAbsent: sum(absences, ({ first }) => Number(first.run === this.options.run)),
      recentlyAbsent: sum(absences, ({ first, last }) => Number(last.storedAt - first.storedAt < HOLD)),
      spans: mergeSpans(absences.map(({ stretch }) => stretch)),
    };
  }

  #nameOf(stream: number): StreamName {
    const { source, partition } = streamsById(this.index).get(stream) as StoredStream;
    return { source: this.#sourceName(source), partition };
  }

  #sourceName(source: number): string {
    return this.index.sources.find(({ id }) => id === source)?.name ?? '';
  }

  #isAsked(source: number): boolean {
    return this.options.sources.includes(this.#sourceName(source));
  }

  /** `allowWithdrawals` counts only for the sources of this run. */
  #isAllowed({ source }: Absence): boolean {
    return this.options.allowWithdrawals && this.#isAsked(source);
  }
}
