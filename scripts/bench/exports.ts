// Times the exports of a loaded project, and on a server also psql's copy of the same records.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { asyncBufferFromFile, parquetMetadataAsync } from 'hyparquet';
import type { Timing } from './processes.js';
import type { Project } from './projects.js';

const COPY = String.raw`\copy (select * from backfill.filings order by date, _record_id) to 'psql.csv' csv header`;

async function linesIn(file: string) {
  let lines = 0;
  for await (const chunk of createReadStream(file, 'latin1')) lines += chunk.split('\n').length - 1;
  return lines;
}

const ROWS_IN = {
  csv: async (file: string) => (await linesIn(file)) - 1,
  jsonl: linesIn,
  parquet: async (file: string) => Number((await parquetMetadataAsync(await asyncBufferFromFile(file))).num_rows),
};

/** Only the time that passes is measured, since the server does the work. Null where psql is not installed. */
async function copyWithPsql({ bare, directory }: Project): Promise<Timing | null> {
  const began = performance.now();
  try {
    await promisify(execFile)('psql', ['--no-psqlrc', '--command', COPY, bare], { cwd: directory });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
    throw error;
  }
  return { seconds: (performance.now() - began) / 1000, cpu: 0, megabytes: 0, stdout: '' };
}

/** Notes `<kind>: large export, <format>` for each format, and on a server `<kind>: psql copy`. */
export async function timeExports(
  project: Project,
  kind: string,
  rows: number,
  note: (name: string, result: Timing) => void,
) {
  // Each file is removed at once, so that no export pays for writing the one before to the disk.
  async function check(name: string, format: keyof typeof ROWS_IN) {
    const file = join(project.directory, name);
    assert.equal(await ROWS_IN[format](file), rows, `rows in ${name}`);
    await rm(file);
  }
  // The first read of new rows marks them as committed, which whoever came first would pay for.
  await project.run(['sql', 'select count(_first_seen) from backfill.filings']);
  const copied = kind === 'postgres' && (await copyWithPsql(project));
  if (copied) {
    note(`${kind}: psql copy`, copied);
    await check('psql.csv', 'csv');
  }
  for (const format of ['csv', 'jsonl', 'parquet'] as const) {
    note(`${kind}: large export, ${format}`, await project.launch(['export', '--out', `all.${format}`]).ended);
    await check(`all.${format}`, format);
  }
}
