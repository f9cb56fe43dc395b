import { sum } from 'd3-array';
import { HashIndex } from '../core/hash-index.js';
import type { Row } from '../core/row.js';
import type { AnswerEnd, AnswerStart, FinishedAnswer } from '../history/answer.js';
import { type CopyCount, CopyCounter, type KeptRows } from '../history/copies.js';
import { RowsByHash } from '../history/rows-by-hash.js';
import type { AnswerWriter, Stored } from './store.js';

/** A number of rows and the characters of their texts. It is reached as soon as either is. */
export interface Amount {
  readonly rows: number;
  readonly characters: number;
}

export interface StagingSizes {
  /** An answer that goes on after this much is staged. */
  readonly inMemory: Amount;
  /** How much is staged, and later decided, at a time. */
  readonly batch: Amount;
}

export const STAGING_SIZES: StagingSizes = {
  inMemory: { rows: 25_000, characters: 12 * 2 ** 20 },
  batch: { rows: 2000, characters: 2 ** 20 },
};

/** Holds the rows of one answer outside memory. */
export interface Staging {
  /** Takes the next distinct served rows. */
  add(served: readonly Row[]): Promise<void>;
  /** `answer` has no rows but the staged ones. `countOf` takes a served row's number. */
  commit(answer: FinishedAnswer, countOf: (served: number) => CopyCount): Promise<Stored>;
  drop(): Promise<void>;
}

/** Where an answer's rows go. */
export interface AnswerDestination {
  /** Those of the rows that are not stored with their detail page. */
  lackingDetail(rows: readonly Row[]): Promise<Row[]>;
  commit(answer: FinishedAnswer): Promise<Stored>;
  /** Without this, an answer of any size stays in memory. Staged rows get no detail pages. */
  readonly staging?: { readonly sizes: StagingSizes; begin(): Promise<Staging> } | undefined;
}

function charactersOf({ raw, mapped, kept }: Row): number {
  return raw.length + (mapped?.length ?? 0) + (kept ? sum(kept, charactersOf) : 0);
}

/** Keeps the distinct rows of an answer in memory until it is finished, or stages them once they are many. */
export class GatheringWriter implements AnswerWriter {
  #counter: CopyCounter;
  /** The distinct served rows that are not staged, and their size. */
  #rows: Row[] = [];
  #characters = 0;
  readonly #detailed = new Map<string, Row>();
  #staging: Staging | undefined;
  /** The latest batch is staged while the next pages are fetched. */
  #latestBatch: Promise<void> = Promise.resolve();

  constructor(
    private readonly start: Pick<FinishedAnswer, keyof AnswerStart | 'askedAt' | 'stampBefore'>,
    private readonly destination: AnswerDestination,
    private readonly hashes = new HashIndex(),
  ) {
    this.#counter = new CopyCounter(hashes);
  }

  async append(page: readonly Row[], continues?: boolean): Promise<void> {
    const { staging } = this.destination;
    const rows = this.#counter.addPage(page, continues);
    // A last page is in memory already, and to stage it would save none.
    const mustStage = staging && !this.#staging && rows.length > 0 && this.#holds(staging.sizes.inMemory);
    for (const row of rows) {
      this.#rows.push(row);
      this.#characters += charactersOf(row);
    }
    if (mustStage) this.#staging = await staging.begin();
    if (staging && this.#staging && this.#holds(staging.sizes.batch)) await this.#stage(this.#staging);
  }

  async restart(): Promise<void> {
    const staging = this.#staging;
    this.hashes.clear();
    this.#counter = new CopyCounter(this.hashes);
    this.#takeRows();
    this.#detailed.clear();
    this.#staging = undefined;
    this.#latestBatch = this.#latestBatch.catch(() => {}).then(() => staging?.drop());
    await this.#latestBatch;
  }

  lackingDetail(): Promise<Row[]> {
    return this.destination.lackingDetail(this.#gather().rows.all);
  }

  async addDetails(rows: readonly Row[]): Promise<void> {
    for (const row of rows) this.#detailed.set(row.rowHash, row);
  }

  async finish(end: AnswerEnd): Promise<Stored> {
    const [counter, staging] = [this.#counter, this.#staging];
    counter.hasSplitCopies = end.hasSplitCopies ?? false;
    if (staging) await this.#stage(staging).then(() => this.#latestBatch);
    const { duplicates } = counter;
    const { rows, copies } = this.#gather();
    const answer = { rows, copies, duplicates, servedTimes: counter.takeServedTimes(), ...this.start, ...end };
    return staging ? staging.commit(answer, (served) => counter.countOf(served)) : this.destination.commit(answer);
  }

  #holds({ rows, characters }: Amount): boolean {
    return this.#rows.length >= rows || this.#characters >= characters;
  }

  #takeRows(): Row[] {
    const rows = this.#rows;
    this.#rows = [];
    this.#characters = 0;
    return rows;
  }

  async #stage(staging: Staging): Promise<void> {
    await this.#latestBatch;
    this.#latestBatch = staging.add(this.#takeRows());
    // A failure is thrown where the batch is next awaited.
    this.#latestBatch.catch(() => {});
  }

  #gather(): KeptRows {
    const { rows, copies } = this.#counter.keptOf(this.#rows);
    if (this.#detailed.size === 0) return { rows, copies };
    return { rows: new RowsByHash(rows.all.map((row) => this.#detailed.get(row.rowHash) ?? row)), copies };
  }
}
