import type { DatasetConfig } from '../config/dataset.js';
import { type FinishedAnswer, rememberOutsideRows } from '../history/answer.js';
import { createAnswerQueue } from './answer-queue.js';
import { type Catalog, findStream } from './catalog/catalog.js';
import type { DatasetTransactions } from './dataset-transactions.js';
import type { DatasetWrite } from './db/transaction.js';
import type { Stored } from './store.js';
import { createKeyFilter } from './versions/key-filter.js';
import type { StagedRows } from './versions/staged-batches.js';
import { type IncomingAnswer, writeAnswers } from './versions/write-answers.js';
import { writeStaged } from './versions/write-staged.js';

/** Commits finished answers, and keeps what one commit tells the next. */
export function createAnswerCommits(dataset: DatasetConfig, { inTurn, writeNow }: DatasetTransactions) {
  let keyFilter = createKeyFilter();
  /** By stream, the rows that this run got outside their window. */
  const outsideHashes = new Map<number, Set<string>>();

  function inStream(catalog: Catalog, answer: FinishedAnswer): IncomingAnswer & { outsideHashes: Set<string> } {
    const source = dataset.sources.find(({ name }) => name === answer.stream.source);
    const stream = findStream(catalog, answer.stream);
    if (!source || !stream) throw new Error(`The config has no stream ${JSON.stringify(answer.stream)}`);
    return { dataset, source, stream, answer, outsideHashes: outsideHashes.get(stream.id) ?? new Set() };
  }

  async function commitTogether(answers: readonly FinishedAnswer[]): Promise<Stored[]> {
    const work = async (write: DatasetWrite) => {
      const incoming = answers.map((answer) => inStream(write.catalog, answer));
      return { write, incoming, ...(await writeAnswers(write, incoming, keyFilter)) };
    };
    const { write, incoming, stored, added } = await writeNow(answers[0]?.run, work, answers.length);
    keyFilter.committed(write.lastVersionId, added);
    for (const { stream, answer, outsideHashes: outside } of incoming) {
      rememberOutsideRows(outside, answer);
      if (outside.size > 0) outsideHashes.set(stream.id, outside);
    }
    return stored;
  }

  async function commitStaged(answer: FinishedAnswer, staged: StagedRows): Promise<Stored> {
    const work = async (write: DatasetWrite) => {
      const incoming = inStream(write.catalog, answer);
      return { write, incoming, ...(await writeStaged(write, incoming, staged, keyFilter)) };
    };
    const { write, incoming, stored, added, outside } = await writeNow(answer.run, work);
    keyFilter.committed(write.lastVersionId, added);
    outsideHashes.set(incoming.stream.id, outside);
    return stored;
  }

  return {
    commit: createAnswerQueue(inTurn, commitTogether),
    commitStaged: (answer: FinishedAnswer, staged: StagedRows) => inTurn(commitStaged, answer, staged),
    /** For a new run. */
    forgetOutsideRows: () => outsideHashes.clear(),
    /** For a dataset that was made anew, or whose rows have other keys. */
    forgetKeys(): void {
      keyFilter = createKeyFilter();
    },
  };
}
