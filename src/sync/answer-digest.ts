import type { DatasetConfig } from '../config/dataset.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';
import { ALL_TIME } from '../core/span.js';
import type { AnswerDigest, RowDigest } from '../coverage/judge/digest.js';
import { digestOf } from '../coverage/judge/digest.js';
import type { Answer, RowSink } from '../source/read-answer.js';
import { fingerprintOf } from './row-set.js';
import type { Stream } from './stream.js';
import { unitsInDay } from './stream.js';
/** Keeps what the judge needs of each row of an answer, as its pages come. */
export class DigestBuilder implements RowSink {
  #rows: (RowDigest & { readonly rowHash: string; readonly kept: number[] | undefined })[] = [];

  constructor(
    private readonly dataset: DatasetConfig,
    private readonly stream: Stream,
  ) {}

  get rows(): number {
    return this.#rows.length;
  }

  append(rows: readonly Row[]): void {
    for (const { at, keyHash, rowHash, raw, kept } of rows) {
      this.#rows.push({
        unit: at === null ? null : this.stream.grid.indexOf(at),
        key: Number.parseInt(keyHash.slice(0, 12), 16),
        // With `time_moves`, a record that is edited while its window is read comes twice, as two rows.
        identity: this.dataset.time_moves ? keyHash : rowHash,
        bytes: raw.length,
        rowHash,
        kept: kept?.map(fingerprintOf),
      });
    }
  }

  restart(): void {
    this.#rows = [];
  }

  /** Of the rows that are stored. */
  fingerprints(): number[] {
    return this.#rows.flatMap((row) => row.kept ?? fingerprintOf(row));
  }

  /** `window` counts grid units. It is null for a feed or a catalogue. */
  finish({ total, cut, repeatedAcrossPages, pages }: Answer, window: Span | null): AnswerDigest {
    const { source } = this.stream;
    const digest = digestOf(this.#rows, window ?? ALL_TIME, unitsInDay(source));
    const twice = digest.rows - digest.distinct;
    const isOnePage = pages.filter((page) => page.rows > 0).length <= 1;
    const equalInPage = () =>
      digest.rows - new Set(this.#rows.map(({ rowHash }) => rowHash)).size - repeatedAcrossPages;
    const copies = twice === 0 || isOnePage ? twice : Math.max(0, equalInPage());
    return {
      ...digest,
      total: source.total_is === 'exact' || source.count ? total : null,
      cut,
      copies,
      repeats: twice - copies,
    };
  }
}
