import type { Row } from '../core/row.js';
import type { AnswerStart, FinishedAnswer } from '../history/answer.js';
import { type DistinctRows, RowGatherer } from '../history/copies.js';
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
): AnswerWriter {
  let gatherer = new RowGatherer();
  let gathered: DistinctRows | undefined;
  const distinct = () => (gathered ??= gatherer.distinct());
  return {
    async append(page, continues) {
      gatherer.addPage(page, continues);
      gathered = undefined;
    },
    async restart() {
      gatherer = new RowGatherer();
      gathered = undefined;
    },
    lackingDetail: () => destination.lackingDetail([...distinct().rows.values()]),
    async addDetails(detailed) {
      const { rows } = distinct();
      for (const row of detailed) if (rows.has(row.rowHash)) rows.set(row.rowHash, row);
    },
    finish(end) {
      const all = distinct();
      return destination.commit({ ...start, ...end, ...all, ...(end.hasSplitCopies && gatherer.withSplitCopies()) });
    },
  };
}
