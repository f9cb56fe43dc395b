import { HashIndex } from '../core/hash-index.js';
import type { Row } from '../core/row.js';
import type { AnswerStart, FinishedAnswer } from '../history/answer.js';
import { CopyCounter, KeptRows } from '../history/copies.js';
import type { AnswerWriter, Stored } from './store.js';

/** Where an answer's rows go. */
export interface AnswerDestination {
  /** Those of the rows that are not stored with their detail page. */
  lackingDetail(rows: readonly Row[]): Promise<Row[]>;
  commit(answer: FinishedAnswer): Promise<Stored>;
}

/** An `AnswerWriter` that keeps the distinct rows in memory until the answer is finished. */
export function createAnswerWriter(
  start: Pick<FinishedAnswer, keyof AnswerStart | 'askedAt' | 'stampBefore'>,
  destination: AnswerDestination,
  hashes = new HashIndex(),
): AnswerWriter {
  let counter = new CopyCounter(hashes);
  let served: Row[] = [];
  const detailed = new Map<string, Row>();

  function gather(): KeptRows {
    const kept = new KeptRows();
    served.forEach((row, number) => {
      const count = counter.countOf(number);
      if (row.kept) for (const each of row.kept) kept.add(each, count);
      else kept.add(row, count);
    });
    for (const [hash, row] of detailed) if (kept.rows.has(hash)) kept.rows.set(hash, row);
    return kept;
  }

  return {
    async append(page, continues) {
      for (const row of counter.addPage(page, continues)) served.push(row);
    },
    async restart() {
      hashes.clear();
      counter = new CopyCounter(hashes);
      served = [];
      detailed.clear();
    },
    lackingDetail: () => destination.lackingDetail([...gather().rows.values()]),
    async addDetails(rows) {
      for (const row of rows) detailed.set(row.rowHash, row);
    },
    finish(end) {
      counter.hasSplitCopies = end.hasSplitCopies ?? false;
      const { duplicates } = counter;
      return destination.commit({ ...start, ...end, ...gather(), duplicates, servedTimes: counter.servedTimes() });
    },
  };
}
