// The operations that move records into or out of a dataset's database.
import { UsageError } from '../core/errors.js';
import { dumpDataset } from '../operations/dump/dump.js';
import { exportRecords } from '../operations/export/export.js';
import { formatOf } from '../operations/export/format.js';
import { nothingToReplaceWith, replacedBytes, writeWhole } from '../operations/export/output-file.js';
import { exportGaps } from '../operations/report/export-gaps.js';
import { gatherReport, gatherStatus } from '../operations/report/gather.js';
import { reportPage } from '../operations/report/page.js';
import type { DatasetAccess } from './dataset-access.js';
import { guardOutput } from './output-guard.js';
import type { DumpOptions, ExportOptions, ExportResult, StatusOptions } from './types.js';

export { restoreDataset } from '../operations/dump/restore.js';
export { objectOf, plainValue, readRecords } from '../operations/export/read-records.js';
export { queryDatabase } from '../operations/export/sql.js';

/** Null where the embedded database has not been created. */
export const existingDatabase = async (access: DatasetAccess) => (access.isNew() ? null : access.database());

export async function status(access: DatasetAccess, { html, write }: StatusOptions) {
  const file = write ? undefined : html;
  const place = `--html ${file}`;
  if (file !== undefined) await guardOutput({ path: file, place, location: access.location });
  const context = await access.readingContext();
  const db = (await existingDatabase(access))?.db ?? null;
  const found = await gatherStatus(context, db);
  const page = async () => reportPage(await gatherReport(context, db, found), access.target);
  if (write) await write(await page());
  if (file !== undefined) {
    const lacksDataset = found.runs.length === 0 && found.records === 0;
    if (lacksDataset && (await replacedBytes(file)) > 0) throw nothingToReplaceWith(file, found.dataset);
    const content = await page();
    await writeWhole(file, (writeFile) => writeFile(content), { signal: access.signal, place });
  }
  return found;
}

export async function exportDataset(access: DatasetAccess, options: ExportOptions): Promise<ExportResult> {
  const { dataset, location, clock, emit, signal } = access;
  const { from, to, history, asOf, changesSince, json, write } = options;
  if (json && (options.format === 'csv' || options.format === 'parquet'))
    throw new UsageError(`--json and --format ${options.format} contradict each other. Keep one.`);
  const out = write ? undefined : options.out;
  if (out !== undefined) await guardOutput({ path: out, place: `--out ${out}`, location });
  else if (!write) throw new UsageError('export: name a file with `out`, or take the data with `write`.');
  const format = formatOf(options, json ? 'jsonl' : 'csv');
  // Gaps are read first, so that one which a run fills during the export is still named.
  const missing = await exportGaps(await access.readingContext(), { from, to });
  const records = await exportRecords(
    await existingDatabase(access),
    dataset,
    { format, out, from, to, history, asOf, changesSince },
    { now: clock.now(), stdout: async (chunk) => write?.(chunk), emit, signal },
  );
  return { dataset: dataset.name, records, missing };
}

export async function dump(access: DatasetAccess, file: string, { write }: DumpOptions) {
  const { dataset, location, clock, signal } = access;
  if (!write) await guardOutput({ path: file, place: file, location, dumpOf: dataset.name });
  const stream = write && (async (chunk: string | Uint8Array) => write(chunk));
  return dumpDataset(await existingDatabase(access), dataset.name, file, { now: clock.now(), signal, stream });
}
