// Stores a staged answer in one transaction, just as `writeAnswers` would store it from memory. What an answer changes
// for one key does not depend on other keys, so the same decisions are made for one range of keys after another.
import { range } from 'd3-array';
import { sql } from 'kysely';
import { rememberOutsideRows } from '../../history/answer.js';
import { compareWithWindow, decideAnswer, recordsMisses } from '../../history/answer-changes.js';
import { versionsOf } from '../catalog/catalog.js';
import { ensureLateIndexes } from '../catalog/late-indexes.js';
import { instant } from '../db/sql-values.js';
import type { DatasetWrite } from '../db/transaction.js';
import { addLateness } from '../ledger/lateness.js';
import { appendAnswers } from '../ledger/ledger.js';
import { countForRun, readRun } from '../ledger/runs.js';
import type { Stored } from '../store.js';
import { claimAndRead } from './claim-and-read.js';
import { updateCopies } from './copies.js';
import type { KeyFilter } from './key-filter.js';
import { readBatches, type StagedBatch, type StagedRow, type StagedRows } from './staged-batches.js';
import { readByKey, type StoredWindow } from './stored-rows.js';
import { changeStoredRows, type IncomingAnswer } from './write-answers.js';

/** The answer as one for each range of keys, with the stored rows in that range. */
async function* readParts(write: DatasetWrite, incoming: IncomingAnswer, staged: StagedRows) {
  for await (const { kept, stored } of readBatches(write, incoming, staged))
    yield { ...incoming, answer: { ...incoming.answer, ...kept }, stored };
}

interface BatchContext {
  readonly id: number;
  readonly hasMisses: boolean;
  readonly runStartedAt: number | undefined;
  readonly keyFilter: KeyFilter;
}

/** Writes all that one batch changes, but for the rows that it adds. */
async function decideBatch(
  write: DatasetWrite,
  incoming: IncomingAnswer & Pick<StagedBatch, 'stored'>,
  context: BatchContext,
) {
  const { stream, outsideHashes, stored } = incoming;
  const hashes = stored.map(({ rowHash }) => rowHash).join('');
  const { candidates, lackedHashes } = compareWithWindow(incoming, hashes, outsideHashes);
  const mayShareKey = context.keyFilter.mayShareKey(candidates, write.lastVersionId);
  const isLacked = new Set(lackedHashes);
  const known = await readByKey(write, [...mayShareKey, ...stored.filter(({ rowHash }) => isLacked.has(rowHash))]);
  const sharedKeys = new Set(mayShareKey.map(({ keyHash }) => keyHash));
  const changes = decideAnswer(incoming, {
    candidates,
    mayShareKey,
    versions: known.filter(({ keyHash }) => sharedKeys.has(keyHash)),
    lacked: known.filter((row) => row.goneAt === null && row.streams.includes(stream.id) && isLacked.has(row.rowHash)),
    runStartedAt: context.runStartedAt,
  });
  await changeStoredRows(write, incoming, context.id, changes, context.hasMisses);
  const counted = [...stored.filter(({ hasCopies }) => hasCopies), ...changes.updates.map(({ known }) => known)];
  if (counted.length > 0 || incoming.answer.copies.size > 0) await updateCopies(write, incoming, counted);
  await addLateness(write, stream.source, changes.lateness);
  return changes;
}

/** Moves rows from the staging table, and gives how many. `additions` is described in `writeStaged`. */
async function insertStaged(
  { tx, catalog, stamp, lastVersionId }: DatasetWrite,
  { stream }: IncomingAnswer,
  answer: number,
  { table, batchSize }: StagedRows,
  additions: Int32Array,
): Promise<number> {
  let lastId = lastVersionId;
  for (let first = 0; first < additions.length; first += batchSize) {
    const places = range(first, Math.min(first + batchSize, additions.length)).filter(
      (place) => additions[place] !== 0,
    );
    if (places.length === 0) continue;
    const listOf = (numbers: readonly unknown[]) => sql`${`{${numbers.join()}}`}::int[]`;
    await sql`
      insert into ${versionsOf(catalog)} (dataset, source, answer, streams, seen_at, id, key_hash, row_hash, at, deleted,
        state, change, valid_from, first_seen, record_id, typed, raw, mapped, unreadable, copies)
      select ${catalog.id}, ${stream.source}, ${answer}, array[${stream.id}::int], seen, id, key_hash, row_hash, at, deleted,
        case when shown then 'current' else 'waiting' end, case when shown then 'new' end, case when shown then seen end,
        case when shown then seen end, case when shown then id end, typed, raw, mapped, unreadable,
        case when copies > 1 then jsonb_build_object(${String(stream.id)}::text, copies) end
      from (
        select place, ${lastId}::bigint + n as id, addition > 0 as shown, abs(addition) as copies, ${instant(stamp)} as seen
        from unnest(${listOf(places)}, ${listOf(places.map((place) => additions[place]))})
          with ordinality as u(place, addition, n)) u,
        lateral (select * from ${sql.table(table.name)} where place = u.place offset 0) s`.execute(tx);
    lastId += places.length;
  }
  await sql`update backfill_store.datasets set last_version_id = ${lastId} where id = ${catalog.id}`.execute(tx);
  return lastId - lastVersionId;
}

/** The rows of `incoming` are those of `staged`. `outside` is its `outsideHashes` for the answers after this one. */
export async function writeStaged(
  write: DatasetWrite,
  incoming: IncomingAnswer,
  staged: StagedRows,
  keyFilter: KeyFilter,
) {
  const { tx, catalog } = write;
  const { run } = incoming.answer;
  await staged.table.checkWhole(tx);
  // No index can be built while the cursor of the batches is open.
  await ensureLateIndexes(tx, catalog);
  const id = await appendAnswers(write, [incoming]);
  const parts = () => readParts(write, incoming, staged);
  const { hasMisses } = (await claimAndRead(write, [incoming], id, parts))[0] as StoredWindow;
  const context = { id, hasMisses, keyFilter, runStartedAt: (await readRun(tx, catalog, run))?.startedAt };

  // By place, the copies of each row to add, negative if it waits for settling. Ids then follow the order of serving.
  const additions = new Int32Array(staged.table.size);
  const outside = new Set(incoming.outsideHashes);
  const late: number[] = [];
  let [arrived, lacked, shown] = [0, 0, 0];
  for await (const part of parts()) {
    const changes = await decideBatch(write, part, context);
    for (const row of changes.added as readonly StagedRow[]) {
      const copies = part.answer.copies.get(row.rowHash)?.least ?? 1;
      additions[row.place] = changes.waiting.has(row) ? -copies : copies;
    }
    rememberOutsideRows(outside, part.answer);
    for (const time of changes.late) late.push(time);
    arrived += changes.arrived;
    lacked += changes.lacked ?? 0;
    shown += changes.added.length - changes.waiting.size;
  }

  const added = await insertStaged(write, incoming, id, staged, additions);
  await countForRun(write, run, { new: shown, amended: 0, withdrawn: 0 });
  await sql`drop table ${sql.table(staged.table.name)}`.execute(tx);
  const stored: Stored = { answer: id, arrived, late, lacked: recordsMisses(incoming) ? lacked : null };
  return { stored, added, outside };
}
