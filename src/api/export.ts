import { UsageError } from '../core/errors.js';
import { exportRecords } from '../operations/export/export.js';
import { writeResult } from '../operations/export/export-query.js';
import { formatOf } from '../operations/export/format.js';
import { checkTarget, exportInto } from '../operations/export/into.js';
import { nothingToReplaceWith, replacedBytes, type WriteChunk, writeWhole } from '../operations/export/output-file.js';
import { queryTyped } from '../operations/export/sql.js';
import { exportGaps } from '../operations/report/export-gaps.js';
import { isServerUrl } from '../store/db/database.js';
import type { DatasetAccess } from './dataset-access.js';
import { guardOutput } from './output-guard.js';
import type { ExportOptions, ExportResult } from './types.js';

/** Null where the embedded database has not been created. */
export const existingDatabase = async (access: DatasetAccess) => (access.isNew() ? null : access.database());

const VERSIONS = ['history', 'asOf', 'changesSince'] as const;

function refuseBeside(options: ExportOptions, chosen: string, others: readonly (keyof ExportOptions)[]): void {
  const other = others.find((name) => options[name] !== undefined && options[name] !== false);
  const flag = other?.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
  if (flag) throw new UsageError(`${chosen} and --${flag} cannot be combined. Leave one out.`);
}

/** Gaps are read before the records, so that one which a run fills during the export is still named. */
async function missingFrom(access: DatasetAccess, { from, to, partition }: ExportOptions): Promise<string[]> {
  const context = await access.readingContext();
  const chosen = { from, to, partition };
  // Records of a partition that has left the config can be exported, but its gaps cannot be picked out.
  return exportGaps(context, chosen).catch((error: unknown) =>
    error instanceof UsageError && partition ? exportGaps(context, { from, to }) : Promise.reject(error),
  );
}

async function keepCopy(access: DatasetAccess, into: string, options: ExportOptions): Promise<ExportResult> {
  const { dataset, location, clock, emit, signal } = access;
  const request = { ...options, into };
  refuseBeside(options, '--into', ['out', 'write', 'query', ...VERSIONS]);
  checkTarget(request);
  if (isServerUrl(into) || options.format !== 'parquet') refuseBeside(options, '--into', ['format']);
  if (!isServerUrl(into)) await guardOutput({ path: into, place: `--into ${into}`, location });
  const missing = await missingFrom(access, options);
  const done = await exportInto(await existingDatabase(access), dataset, request, { now: clock.now(), emit, signal });
  return { dataset: dataset.name, ...done, missing };
}

export async function exportDataset(access: DatasetAccess, options: ExportOptions): Promise<ExportResult> {
  const { location, clock, emit, signal } = access;
  const { into, query, json, write } = options;
  if (into !== undefined) return keepCopy(access, into, options);
  if (options.table !== undefined) throw new UsageError('--table goes with a Postgres URL in --into. Add that.');
  if (json && options.format && !options.format.startsWith('json'))
    throw new UsageError(`--json and --format ${options.format} contradict each other. Keep one.`);
  const out = write ? undefined : options.out;
  if (out !== undefined && isServerUrl(out)) throw new UsageError('--out takes a file. For a database, use --into.');
  if (out !== undefined) await guardOutput({ path: out, place: `--out ${out}`, location });
  else if (!write) throw new UsageError('export: name a file with `out`, or take the data with `write`.');
  const stdout: WriteChunk = async (chunk) => write?.(chunk);
  const { dataset } = access;

  if (query !== undefined) {
    refuseBeside(options, 'A query', ['from', 'to', 'partition', ...VERSIONS]);
    const format = formatOf(options, json ? 'json' : 'csv');
    if (out !== undefined && access.isNew() && (await replacedBytes(out)) > 0)
      throw nothingToReplaceWith(out, dataset.name);
    const writeTo = async (to: WriteChunk) =>
      writeResult(queryTyped(await access.readingDatabase(), query, dataset.timezone), format, to, signal);
    const records = await (out === undefined ? writeTo(stdout) : writeWhole(out, writeTo, { signal }));
    return { dataset: dataset.name, records, missing: [] };
  }
  const request = { ...options, out, format: formatOf(options, json ? 'jsonl' : 'csv') };
  const missing = await missingFrom(access, options);
  const context = { now: clock.now(), stdout, emit, signal };
  const records = await exportRecords(await existingDatabase(access), dataset, request, context);
  return { dataset: dataset.name, records, missing };
}
