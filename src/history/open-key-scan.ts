// Looks at every open key before any is settled, to find what must be fetched again and which withdrawals to hold.
import { group, sum } from 'd3-array';
import type { DatasetConfig } from '../config/dataset.js';
import { toTime, toUnits } from '../core/grid.js';
import { intersection, type Span, union } from '../core/span.js';
import { assessKey, type RowRefetch } from './assess.js';
import { createEvidence, type LedgerFinding } from './evidence.js';
import { type ConfigRules, configRules } from './rules.js';
import type { OpenKeys } from './settle.js';
import type { StreamIndex, StreamName } from './streams.js';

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

/** How many records of a source a run was the first to miss. */
export interface MissingRecords {
  readonly source: number;
  readonly run: number;
  readonly missing: number;
}

export interface ScanResult {
  readonly refetchRequests: RefetchRequest[];
  /** The run's sources whose withdrawals are held back, with how many those are. */
  readonly heldWithdrawals: readonly { readonly source: string; readonly missing: number }[];
  /** The rules for `decideKeys`, under which held withdrawals are not made. */
  readonly rules: ConfigRules;
}

/** Withdrawals are held if they are more than this many, and more than a fifth of the rows that were fetched again. */
const MOST_UNCHECKED_WITHDRAWALS = 10;

const mergeSpans = (items: readonly { readonly span: Span | null }[]): (Span | null)[] =>
  items.some(({ span }) => !span) ? [null] : union(items.flatMap(({ span }) => span ?? []));

/** The streams and the time that a run completed, from the ledger of one source. A null span is a whole catalogue. */
export function completedBy(run: number, ledger: readonly LedgerFinding[]) {
  const complete = ledger.filter((finding) => finding.run === run && finding.outcome === 'complete');
  return { streams: [...new Set(complete.map(({ stream }) => stream))], spans: mergeSpans(complete) };
}

/** Call `add` with all the open keys, in batches of any size, then `largeLosses`, then `finish`. */
export class OpenKeyScan {
  readonly rules: ConfigRules;
  private readonly refetches = new Map<string, RowRefetch>();
  /** By source and run. A loss stays with the run that first saw it, so that a later run over other time cannot pass it. */
  private readonly losses = new Map<string, MissingRecords>();

  /** `horizon` is the earlier of now and the run's start. The run asks for nothing later. */
  constructor(
    private readonly dataset: DatasetConfig,
    private readonly index: StreamIndex,
    private readonly options: SettleOptions,
    private readonly horizon: number,
  ) {
    this.rules = configRules(dataset, index, horizon);
  }

  add({ keys, ledger }: OpenKeys): void {
    const rules = { ...this.rules, evidence: createEvidence(ledger) };
    const runOf = new Map<number | undefined, number>(ledger.map(({ answer, run }) => [answer, run]));
    for (const assessment of keys.map((versions) => assessKey(versions, rules))) {
      for (const refetch of assessment.refetches) {
        const { grid, reach } = rules.source(refetch.source);
        // A source is asked for whole units, as far as it reaches.
        const span = refetch.span && grid && intersection(toTime(grid, toUnits(grid, refetch.span)), reach);
        this.refetches.set(`${refetch.stream} ${span?.start} ${span?.end} ${refetch.confirms}`, { ...refetch, span });
      }
      for (const row of assessment.missing) {
        const run = runOf.get(rules.evidence.firstToMiss(row, rules.source(row.source))) ?? this.options.run;
        const id = `${row.source} ${run}`;
        this.losses.set(id, { source: row.source, run, missing: (this.losses.get(id)?.missing ?? 0) + 1 });
      }
    }
  }

  /** The losses that may have to be held. `allowWithdrawals` counts only for the sources of this run. */
  largeLosses(): MissingRecords[] {
    return [...this.losses.values()].filter(
      ({ source, missing }) =>
        missing > MOST_UNCHECKED_WITHDRAWALS && !(this.options.allowWithdrawals && this.isAsked(source)),
    );
  }

  /** Takes each large loss with `refetched`: the source's rows that were stored before that run, in what it completed. */
  finish(counted: readonly (MissingRecords & { readonly refetched: number })[]): ScanResult {
    const held = new Set(
      counted.filter(({ missing, refetched }) => missing * 5 > refetched).map(({ source }) => source),
    );
    const needed = [...this.refetches.values()].filter(
      ({ source, confirms }) => this.isAsked(source) && !(confirms && held.has(source)),
    );
    const byStream = group(needed, ({ stream }) => stream);
    return {
      refetchRequests: this.index.streams.flatMap(({ id, source, partition }) =>
        mergeSpans(byStream.get(id) ?? []).map((span) => ({
          stream: { source: this.nameOf(source), partition },
          span,
        })),
      ),
      heldWithdrawals: this.index.sources
        .filter(({ id }) => held.has(id) && this.isAsked(id))
        .map(({ id, name }) => ({
          source: name,
          missing: sum(this.losses.values(), (loss) => (loss.source === id ? loss.missing : 0)),
        })),
      rules: configRules(this.dataset, this.index, this.horizon, held),
    };
  }

  private nameOf(source: number): string {
    return this.index.sources.find(({ id }) => id === source)?.name ?? '';
  }

  private isAsked(source: number): boolean {
    return this.options.sources.includes(this.nameOf(source));
  }
}
