import type { Row } from '../core/row.js';
import type { AnswerStart, FinishedAnswer } from '../history/answer.js';
import type { AnswerWriter, Stored } from './store.js';

/** Where an answer's rows go. */
export interface AnswerDestination {
  /** Those of the rows that are not stored with their detail page. */
  lackingDetail(rows: readonly Row[]): Promise<Row[]>;
  commit(answer: FinishedAnswer): Promise<Stored | 'raced'>;
}

/** An `AnswerWriter` that keeps the distinct rows in memory until the answer is finished. */
export function createAnswerWriter(
  start: Pick<FinishedAnswer, keyof AnswerStart | 'askedAt' | 'stampBefore'>,
  destination: AnswerDestination,
): AnswerWriter {
  const rows = new Map<string, Row>();
  let appended = 0;
  return {
    async append(page) {
      appended += page.length;
      for (const row of page) {
        const equal = rows.get(row.rowHash);
        if (!equal || (equal.detail === null && row.detail !== null)) rows.set(row.rowHash, row);
      }
    },
    async restart() {
      rows.clear();
      appended = 0;
    },
    lackingDetail: () => destination.lackingDetail([...rows.values()]),
    async addDetails(detailed) {
      for (const row of detailed) if (rows.has(row.rowHash)) rows.set(row.rowHash, row);
    },
    finish: (end) => destination.commit({ ...start, ...end, rows, duplicates: appended - rows.size }),
  };
}
