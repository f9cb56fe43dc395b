import { UsageError } from '../core/errors.js';
import { nothingToReplaceWith, replacedBytes, writeWhole } from '../operations/export/output-file.js';
import { gatherReport } from '../operations/report/gather.js';
import { projectPage } from '../operations/report/page.js';
import type { ReportData, Status } from '../operations/report/status.js';
import { accessDataset } from './dataset-access.js';
import { guardOutput } from './output-guard.js';
import { existingDatabase } from './outputs.js';
import type { ProjectAccess } from './project-access.js';
import type { ProjectResult } from './project-types.js';
import { onlyMember } from './select-datasets.js';
import type { StatusOptions } from './types.js';

/** Writes one page for the datasets. A page that left one out would look better than the project is, so none is written then. */
export async function writeProjectReport(
  project: ProjectAccess,
  { datasets }: ProjectResult<Status>,
  { html, write }: StatusOptions,
): Promise<void> {
  const reports: ReportData[] = [];
  for (const status of datasets) {
    if (!('as_of' in status))
      throw new UsageError(`No report was written, as ${status.dataset} cannot be read: ${status.error}`);
    const access = accessDataset(project, onlyMember(project, status.dataset));
    reports.push(
      await gatherReport(await access.readingContext(), (await existingDatabase(access))?.db ?? null, status),
    );
  }
  const title = datasets.map(({ dataset }) => dataset).join(', ');
  const page = projectPage(title, reports, (name) => accessDataset(project, onlyMember(project, name)).target);
  if (write || html === undefined) return write?.(page);
  const place = `--html ${html}`;
  await guardOutput({ path: html, place, location: project.storage.location });
  const isEmpty = reports.every(({ status }) => status.runs.length === 0 && status.records === 0);
  if (isEmpty && (await replacedBytes(html)) > 0) throw nothingToReplaceWith(html, title);
  await writeWhole(html, (writeFile) => writeFile(page), { signal: project.signal, place });
}
