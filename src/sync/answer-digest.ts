import type { DatasetConfig } from '../config/dataset.js';
import { HashIndex, shortHash } from '../core/hash-index.js';
import { distinctSorted, NumberList } from '../core/number-list.js';
import type { Row } from '../core/row.js';
import type { Span } from '../core/span.js';
import { ALL_TIME } from '../core/span.js';
import { type AnswerDigest, RowDigests } from '../coverage/judge/digest.js';
import type { Answer, RowSink } from '../source/read-answer.js';
import type { Stream } from './stream.js';
import { unitsInDay } from './stream.js';

/** Keeps what the judge needs of each row of an answer, as its pages come. */
export class DigestBuilder implements RowSink {
  #digests = new RowDigests();
  /** With `time_moves`, a record that is edited while its window is read comes twice, as two rows. Its key tells. */
  readonly #identities: HashIndex;
  /** The short hashes of the rows to store, where those are not the rows that were served. */
  #kept: NumberList | undefined;
  #distinctRows = 0;

  constructor(
    dataset: DatasetConfig,
    private readonly stream: Stream,
    readonly hashes = new HashIndex(),
  ) {
    this.#identities = dataset.time_moves ? new HashIndex('keyHash') : hashes;
  }

  get rows(): number {
    return this.#digests.rows;
  }

  append(rows: readonly Row[]): void {
    const { grid } = this.stream;
    const digests = this.#digests;
    const served = this.hashes.add(rows);
    const identities = this.#identities.add(rows);
    for (let index = 0; index < rows.length; index++) {
      const { at, keyHash, rowHash, raw, kept } = rows[index] as Row;
      const isRepeat = (identities[index] as number) < digests.distinct;
      digests.add(at === null ? null : grid.indexOf(at), shortHash(keyHash), raw.length, isRepeat);
      if (served[index] !== this.#distinctRows) continue;
      if (kept) this.#keep(kept);
      else this.#kept?.push(shortHash(rowHash));
      this.#distinctRows++;
    }
  }

  #keep(rows: readonly Row[]): void {
    if (!this.#kept) {
      this.#kept = new NumberList();
      for (const hash of this.hashes.shortHashes().subarray(0, this.#distinctRows)) this.#kept.push(hash);
    }
    for (const { rowHash } of rows) this.#kept.push(shortHash(rowHash));
  }

  restart(): void {
    this.#digests.release();
    this.#digests = new RowDigests();
    this.#distinctRows = 0;
    this.#dropHashes();
  }

  #dropHashes(): void {
    this.#kept?.clear();
    this.#kept = undefined;
    this.hashes.clear();
    this.#identities.clear();
  }

  /** The short hashes of the distinct rows that are stored. To be asked before `finish`. */
  fingerprints(): Float64Array {
    return this.#kept ? distinctSorted(this.#kept.toArray()) : this.hashes.shortHashes();
  }

  /** `window` counts grid units, and is null for a feed or a catalogue. The memory of the rows is given back. */
  finish({ total, cut, repeatedAcrossPages, pages }: Answer, window: Span | null): AnswerDigest {
    const { source } = this.stream;
    this.#dropHashes();
    const digest = this.#digests.digest(window ?? ALL_TIME, unitsInDay(source));
    this.#digests.release();
    const twice = digest.rows - digest.distinct;
    const isOnePage = pages.filter((page) => page.rows > 0).length <= 1;
    const equalInPage = digest.rows - this.#distinctRows - repeatedAcrossPages;
    const copies = twice === 0 || isOnePage ? twice : Math.max(0, equalInPage);
    return {
      total: source.total_is === 'exact' || source.count ? total : null,
      cut,
      copies,
      repeats: twice - copies,
      ...digest,
    };
  }
}
