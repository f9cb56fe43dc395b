import { dumpDataset } from '../operations/dump/dump.js';
import { nothingToReplaceWith, replacedBytes, writeWhole } from '../operations/export/output-file.js';
import { gatherReport, gatherStatus } from '../operations/report/gather.js';
import { reportPage } from '../operations/report/page.js';
import type { DatasetAccess } from './dataset-access.js';
import { existingDatabase } from './export.js';
import { guardOutput } from './output-guard.js';
import type { DumpOptions, StatusOptions } from './types.js';

export { restoreDataset } from '../operations/dump/restore.js';
export { objectOf, plainValue, readRecords } from '../operations/export/read-records.js';
export { queryDatabase } from '../operations/export/sql.js';
export { existingDatabase, exportDataset } from './export.js';

export async function status(access: DatasetAccess, { html, write, maxAge, partition }: StatusOptions) {
  const file = write ? undefined : html;
  const place = `--html ${file}`;
  if (file !== undefined) await guardOutput({ path: file, place, location: access.location });
  const context = await access.readingContext();
  const database = await existingDatabase(access);
  const found = await gatherStatus(context, database, { maxAge, partition });
  const page = async () => reportPage(await gatherReport(context, database?.db ?? null, found), access.target);
  if (write) await write(await page());
  if (file !== undefined) {
    const lacksDataset = found.runs.length === 0 && found.records === 0;
    if (lacksDataset && (await replacedBytes(file)) > 0) throw nothingToReplaceWith(file, found.dataset);
    const content = await page();
    await writeWhole(file, (writeFile) => writeFile(content), { signal: access.signal, place });
  }
  return found;
}

export async function dump(access: DatasetAccess, file: string, { write }: DumpOptions) {
  const { dataset, location, clock, signal } = access;
  if (!write) await guardOutput({ path: file, place: file, location, dumpOf: dataset.name });
  const stream = write && (async (chunk: string | Uint8Array) => write(chunk));
  return dumpDataset(await existingDatabase(access), dataset.name, file, { now: clock.now(), signal, stream });
}
