import type { AnswerInStream } from '../../history/answer.js';
import { compareWithWindow, decideAnswer, recordsMisses } from '../../history/answer-changes.js';
import type { DatasetWrite } from '../db/transaction.js';
import { addLateness } from '../ledger/lateness.js';
import { appendAnswer } from '../ledger/ledger.js';
import { countForRun, readRun } from '../ledger/runs.js';
import type { Stored } from '../store.js';
import { noteServedTimes, updateCopies } from './copies.js';
import { insertVersions } from './insert-versions.js';
import type { KeyFilter } from './key-filter.js';
import { clearMisses, hasMisses, noteMisses } from './misses.js';
import { readByKey, readByRowHash, readRowHashes, updateRows } from './stored-rows.js';

async function lookUp(
  write: DatasetWrite,
  incoming: AnswerInStream,
  outsideHashes: ReadonlySet<string>,
  keyFilter: KeyFilter,
) {
  const { source, stream, answer } = incoming;
  const needsHashes = answer.rows.size > 0 || recordsMisses(incoming);
  const storedHashes = needsHashes ? await readRowHashes(write, stream, answer.span) : [];
  const { candidates, lackedHashes } = compareWithWindow(incoming, storedHashes, outsideHashes);
  const mayShareKey = keyFilter.mayShareKey(candidates, write.lastVersionId);
  return {
    holdsRows: storedHashes.length > 0,
    candidates,
    mayShareKey,
    versions: await readByKey(write, mayShareKey),
    lacked: await readByRowHash(write, stream, answer.span, lackedHashes),
    runStartedAt: source.isReadToEnd ? undefined : (await readRun(write.tx, write.catalog, answer.run))?.startedAt,
  };
}

/** Reads what `decideAnswer` needs, and writes what it decides together with the answer's ledger row. */
export async function writeAnswer(
  write: DatasetWrite,
  incoming: AnswerInStream,
  outsideHashes: ReadonlySet<string>,
  keyFilter: KeyFilter,
): Promise<Stored & { added: number }> {
  const lookups = await lookUp(write, incoming, outsideHashes, keyFilter);
  const changes = decideAnswer(incoming, lookups);
  const { dataset, stream, answer } = incoming;
  const { added, waiting, arrived, late } = changes;
  const id = await appendAnswer(write, stream, answer, dataset.redact);
  if (answer.rows.size > 0 && (await hasMisses(write, stream)))
    await clearMisses(write, stream, [...answer.rows.keys()]);
  await noteMisses(write, stream, id, changes.missed);
  await updateRows(write, id, changes.updates);
  await insertVersions(write, { stream, answer: id, rows: added, waiting });
  if (lookups.holdsRows || answer.copies.size > 0) await updateCopies(write, incoming);
  await noteServedTimes(write, id, incoming);
  await countForRun(write, answer.run, { new: added.length - waiting.size, amended: 0, withdrawn: 0 });
  await addLateness(write, stream.source, changes.lateness);
  return { answer: id, arrived, late, lacked: changes.lacked, added: added.length };
}
