import { createHash, type Hash } from 'node:crypto';
import { renameSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { CopyResult } from '../results.js';
import { type CopyColumn, type CopySubject, copyColumns, markOf } from './copy-columns.js';
import { checkFits } from './decimals.js';
import { newDraftIn } from './drafts.js';
import { objectText } from './json-members.js';
import { fileOf, HASH_KEY, hashesInFolder, markFolder, removeMonthFile } from './month-files.js';
import type { DatedRecord, OpenTable } from './open-table.js';
import { syncDirectory } from './output-file.js';
import { writeParquetFile } from './parquet.js';
import { fixedParquetColumn } from './parquet-columns.js';
import { surveyOfNames } from './survey.js';

/** For a number field without `scale`. It leaves 20 digits before the point, enough for any 64-bit id. */
const DEFAULT_SCALE = 18;
/** Readers make these columns from the names of the folders. */
const RESERVED = ['year', 'month'];

/** Finds the columns and a hash of each month's file, and refuses a number that would not fit. */
async function survey(records: OpenTable, known: readonly CopyColumn[]) {
  const scales = records.leading.map(({ type, scale }) => (type === 'number' ? (scale ?? DEFAULT_SCALE) : undefined));
  const months = new Map<string, Hash>();
  const fields = surveyOfNames(records);
  function see(record: DatedRecord): void {
    scales.forEach((scale, index) => {
      const json = record.values[index] ?? 'null';
      if (scale !== undefined && json !== 'null') checkFits(record.names[index] ?? '', json, scale);
    });
    const { month = '' } = record;
    months.set(month, (months.get(month) ?? createHash('sha256')).update(objectText(record)));
  }
  for await (const batch of records.batches()) {
    fields.see(batch);
    for (const record of batch) see(record);
  }
  const scaled = fields.columns().map((column, index) => ({ ...column, scale: scales[index] }));
  const columns = copyColumns(scaled, known, RESERVED);
  const hashes = [...months].map(
    ([month, hash]) => [month, hash.update(JSON.stringify(columns)).digest('hex')] as const,
  );
  return { columns, hashes: new Map(hashes) };
}

/** Gives a function that reads the records of a month. They come in order of month, and must be asked for so. */
function monthReader(records: OpenTable) {
  const batches = records.batches()[Symbol.asyncIterator]();
  let unread: readonly DatedRecord[] = [];
  return async function* (wanted: string) {
    for (;;) {
      yield unread.filter(({ month }) => month === wanted);
      unread = unread.filter(({ month = '' }) => month > wanted);
      if (unread.length > 0) return;
      const next = await batches.next();
      if (next.done) return;
      unread = next.value;
    }
  };
}

/**
 * Writes the months whose hash differs from that in their file. All are written under temporary names before the first
 * is renamed, so a failure leaves the old files, and a kill leaves no file in part.
 */
export async function updateFolder(
  folder: string,
  records: OpenTable,
  subject: CopySubject,
  known: readonly CopyColumn[],
): Promise<CopyResult> {
  const present = await hashesInFolder(folder);
  const { columns, hashes } = await survey(records, known);
  await markFolder(folder, markOf(subject, columns));
  const changed = [...hashes]
    .filter(([month, hash]) => present.get(month) !== hash)
    .map(([month, hash]) => ({ month, hash, draft: newDraftIn(folder), file: fileOf(folder, month) }));
  const gone = [...present.keys()].filter((month) => !hashes.has(month));
  const [recordsOf, encoded] = [monthReader(records), columns.map(fixedParquetColumn)];
  try {
    for (const { month, hash, draft } of changed) {
      const bytes = writeParquetFile(encoded, recordsOf(month), [{ key: HASH_KEY, value: hash }]);
      await writeFile(draft, bytes, { flag: 'wx', flush: true });
    }
    for (const { file } of changed) await mkdir(dirname(file), { recursive: true });
    // These do not yield, so that an interrupt cannot come between two months.
    for (const { draft, file } of changed) renameSync(draft, file);
    for (const month of gone) await removeMonthFile(fileOf(folder, month));
    for (const { file } of changed) await syncDirectory(dirname(file));
  } finally {
    for (const { draft } of changed) await rm(draft, { force: true });
  }
  return { place: folder, unit: 'file', written: changed.length, removed: gone.length };
}
