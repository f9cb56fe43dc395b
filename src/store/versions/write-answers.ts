// Stores several answers in one transaction, with statements that they share. Thousands of partitions depend on that.
import { group, sum } from 'd3-array';
import type { AnswerInStream } from '../../history/answer.js';
import { type AnswerChanges, compareWithWindow, decideAnswer } from '../../history/answer-changes.js';
import { ensureLateIndexes } from '../catalog/late-indexes.js';
import type { DatasetWrite } from '../db/transaction.js';
import { addLateness } from '../ledger/lateness.js';
import { appendAnswers } from '../ledger/ledger.js';
import { countForRun, readRun } from '../ledger/runs.js';
import { noteFilesElsewhere } from '../ledger/sources.js';
import type { Stored } from '../store.js';
import { claimAndRead } from './claim-and-read.js';
import { updateCopies } from './copies.js';
import { hasStrayRow } from './filed-elsewhere.js';
import { insertVersions } from './insert-versions.js';
import type { KeyFilter } from './key-filter.js';
import { clearMisses, noteMisses } from './misses.js';
import { type AddressedRow, readByKey, readByRowHash, type StoredWindow, updateRows } from './stored-rows.js';

export interface IncomingAnswer extends AnswerInStream {
  /** From `rememberOutsideRows`. */
  readonly outsideHashes: ReadonlySet<string>;
}

/** Whether an answer has rows looked up by their keys, now or when the run is settled. */
function needsKeyIndex(compared: {
  readonly incoming: IncomingAnswer;
  readonly window: StoredWindow;
  readonly lackedHashes: readonly string[];
  readonly mayShareKey: readonly unknown[];
}): boolean {
  const { incoming, window, lackedHashes, mayShareKey } = compared;
  const lookups = mayShareKey.length + lackedHashes.length + incoming.answer.copies.size;
  return lookups > 0 || window.hasCopies;
}

/** Writes what the answer with this `id` changes for rows that are stored already. */
export async function changeStoredRows(
  write: DatasetWrite,
  { dataset, source, stream, answer }: AnswerInStream,
  id: number,
  changes: AnswerChanges<AddressedRow>,
  hasMisses: boolean,
): Promise<void> {
  if (answer.rows.size > 0 && hasMisses)
    await clearMisses(
      write,
      stream,
      answer.rows.all.map(({ rowHash }) => rowHash),
    );
  await noteMisses(write, stream, id, changes.missed);
  await updateRows(write, id, changes.updates);
  if (source.hasWindows && !dataset.time_moves && hasStrayRow(answer)) await noteFilesElsewhere(write, source.name);
}

/**
 * Reads what `decideAnswer` needs, and writes what it decides together with the answers' ledger rows. The answers must be
 * independent. Each gets a stamp of its own, from that of the write on.
 */
export async function writeAnswers(write: DatasetWrite, answers: readonly IncomingAnswer[], keyFilter: KeyFilter) {
  const { run } = (answers[0] as IncomingAnswer).answer;
  const firstId = await appendAnswers(write, answers);
  const windows = await claimAndRead(write, answers, firstId);
  const compared = answers.map((incoming, index) => {
    const window = windows[index] as StoredWindow;
    const { candidates, lackedHashes } = compareWithWindow(incoming, window.hashes, incoming.outsideHashes);
    const mayShareKey = keyFilter.mayShareKey(candidates, write.lastVersionId);
    return { incoming, window, candidates, lackedHashes, mayShareKey };
  });
  const sharing = compared.flatMap(({ mayShareKey }) => mayShareKey);
  if (!write.hasKeyIndex && compared.some(needsKeyIndex)) await ensureLateIndexes(write.tx, write.catalog);
  const byKey = group(await readByKey(write, sharing), ({ keyHash }) => keyHash);
  const hasFeed = answers.some(({ source }) => !source.isReadToEnd);
  const runStartedAt = hasFeed ? (await readRun(write.tx, write.catalog, run))?.startedAt : undefined;

  const decided = [];
  for (const [index, { incoming, window, candidates, lackedHashes, mayShareKey }] of compared.entries()) {
    const { stream, answer } = incoming;
    const id = firstId + index;
    const versions = [...new Set(mayShareKey.map(({ keyHash }) => keyHash))].flatMap((key) => byKey.get(key) ?? []);
    const lacked = await readByRowHash(write, stream, answer.span, lackedHashes);
    const changes = decideAnswer(incoming, { candidates, mayShareKey, versions, lacked, runStartedAt });
    await changeStoredRows(write, incoming, id, changes, window.hasMisses);
    const hasCopies = answer.copies.size > 0 || (window.hasCopies && window.hashes.length > 0);
    decided.push({
      incoming,
      ...changes,
      stream,
      answer: id,
      stamp: write.stamp + index,
      rows: changes.added,
      hasCopies,
    });
  }

  await insertVersions(write, decided);
  for (const { incoming, hasCopies } of decided) if (hasCopies) await updateCopies(write, incoming);
  const added = sum(decided, ({ rows }) => rows.length);
  await countForRun(write, run, { new: added - sum(decided, ({ waiting }) => waiting.size), amended: 0, withdrawn: 0 });
  for (const [source, some] of group(decided, ({ stream }) => stream.source)) {
    await addLateness(
      write,
      source,
      some.flatMap(({ lateness }) => lateness),
    );
  }
  const stored = decided.map(({ answer, arrived, late, lacked }): Stored => ({ answer, arrived, late, lacked }));
  return { stored, added };
}
