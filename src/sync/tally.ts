import type { Emit, Warning } from '../core/events.js';
import type { StreamName } from '../store/store.js';
import { RowSet } from './row-set.js';
import { isOfPartition, labelOf } from './stream.js';
import type { SourceTotal } from './summary.js';

/** How many partitions' warnings of one code are passed on as they come. */
const MOST_ANNOUNCED = 8;

/** What a run counts as it goes. The rest of its summary is read from the database. */
export class Tally {
  /** For the progress line. Windows that overlap may count a row twice. */
  rowsSeen = 0;
  readonly totals = new Map<string, number>();
  readonly #partitionTotals = new Map<string, Map<string, number>>();
  readonly #served = new Map<string, RowSet>();
  #arrived = 0;
  /** How many warnings of each code are about one partition. */
  readonly #ofPartitions = new Map<string, number>();
  readonly #warnings = new Map<string, Warning>();

  /** A dataset's first run finds nothing stored, so it need not keep track of its rows. */
  constructor(
    private readonly emit: Emit,
    private readonly isFirstRun: boolean,
  ) {}

  get warnings(): Warning[] {
    return [...this.#warnings.values()];
  }

  /** Of the warnings with one code and subject, the first stands for all. */
  warn({ code, message, subject = message, remedy }: Warning): void {
    const key = JSON.stringify([code, subject]);
    if (this.#warnings.has(key)) return;
    const warning = { code, message, ...(remedy && { remedy }) };
    this.#warnings.set(key, warning);
    const earlier = isOfPartition(message) ? (this.#ofPartitions.get(code) ?? 0) : null;
    if (earlier !== null) this.#ofPartitions.set(code, earlier + 1);
    if ((earlier ?? 0) < MOST_ANNOUNCED) this.emit({ type: 'warning', ...warning });
    else if (earlier === MOST_ANNOUNCED)
      this.emit({ type: 'warning', code, message: 'more partitions have this warning. The summary in JSON lists all' });
  }

  /** Answers overlap, so unreadable values are counted in the stored rows when the run is settled. */
  warnOfAnswer(warning: Warning): void {
    if (warning.code !== 'unreadable_value') this.warn(warning);
  }

  /** The fingerprints of a stored answer's rows, and how many of them the stream did not hold. */
  addRows(stream: string, fingerprints: Iterable<number>, arrived: number): void {
    if (this.isFirstRun) return;
    const served = this.#served.get(stream) ?? new RowSet();
    this.#served.set(stream, served);
    for (const fingerprint of fingerprints) served.add(fingerprint);
    this.#arrived += arrived;
  }

  /** The rows that were served as an earlier run had stored them, each once. */
  countUnchanged(): number {
    return Math.max(0, [...this.#served.values()].reduce((sum, rows) => sum + rows.count(), 0) - this.#arrived);
  }

  addTotal({ source, partition }: StreamName, total: number | null): void {
    if (total === null) return;
    this.totals.set(source, total + (this.totals.get(source) ?? 0));
    if (partition === null) return;
    const own = this.#partitionTotals.get(source) ?? new Map<string, number>();
    this.#partitionTotals.set(source, own.set(partition, total + (own.get(partition) ?? 0)));
  }

  /** A source's total at the end of the run. Each partition's own is also logged for `--verbose`. */
  totalOf(name: string): SourceTotal {
    const partitions = [...(this.#partitionTotals.get(name) ?? [])]
      .map(([partition, total]) => ({ partition, total }))
      .sort((a, b) => (a.partition < b.partition ? -1 : 1));
    for (const { partition, total } of partitions) {
      const message = `${labelOf({ name: { source: name, partition } })} reports a total of ${total}`;
      this.emit({ type: 'log', level: 'debug', message });
    }
    return { name, total: this.totals.get(name) ?? null, ...(partitions.length > 0 && { partitions }) };
  }
}
