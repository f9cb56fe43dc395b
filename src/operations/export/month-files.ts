// The files of a folder that `export --into` keeps: its mark, and one Parquet file for each month.
import { mkdir, readdir, readFile, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { asyncBufferFromFile, parquetMetadataAsync } from 'hyparquet';
import { glob } from 'tinyglobby';
import { UsageError } from '../../core/errors.js';
import { type CopyColumn, type CopySubject, markedColumns } from './copy-columns.js';
import { isDraft, removeAbandonedDrafts } from './drafts.js';
import { explained, writeWhole } from './output-file.js';

/** Readers of Parquet pass over names that start with `_` or `.`. */
const MARK_FILE = '_backfill.json';
const DATA_FILE = 'data.parquet';
/** The key, in a file's footer, of the hash of its columns and rows. */
export const HASH_KEY = 'backfill.hash';

/** `month` is like `2026-01`. */
export const fileOf = (folder: string, month: string): string =>
  join(folder, `year=${month.slice(0, 4)}`, `month=${month.slice(5)}`, DATA_FILE);

export const refusing =
  (folder: string) =>
  (error: NodeJS.ErrnoException): never => {
    throw error.code ? explained(error, folder, `--into ${folder}`) : error;
  };

/** The columns of the copy that the folder holds, or none if it is empty or not there. Any other folder is refused. */
export async function columnsInFolder(folder: string, subject: CopySubject): Promise<CopyColumn[]> {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException): string[] => {
    if (error.code === 'ENOTDIR') throw new UsageError(`--into: ${folder} is a file. Name a folder, or use --out.`);
    return error.code === 'ENOENT' ? [] : refusing(folder)(error);
  });
  if (names.every((name) => isDraft(name) || name === '.DS_Store')) return [];
  const mark = names.includes(MARK_FILE)
    ? await readFile(join(folder, MARK_FILE), 'utf8').catch(refusing(folder))
    : null;
  return markedColumns(mark, subject, `the folder ${folder}`, 'folder');
}

export async function markFolder(folder: string, mark: string): Promise<void> {
  const path = join(folder, MARK_FILE);
  await mkdir(folder, { recursive: true });
  await removeAbandonedDrafts(folder);
  if ((await readFile(path, 'utf8').catch(() => null)) === mark) return;
  await writeWhole(path, (write) => write(mark), { place: `--into ${folder}` });
}

/** The hash of each month's file, or null for a file that is damaged. */
export async function hashesInFolder(folder: string): Promise<Map<string, string | null>> {
  const hashes = new Map<string, string | null>();
  for (const path of await glob(`year=[0-9][0-9][0-9][0-9]/month=[0-9][0-9]/${DATA_FILE}`, { cwd: folder })) {
    const file = join(folder, path);
    const footer = await asyncBufferFromFile(file)
      .then((buffer) => parquetMetadataAsync(buffer, { initialFetchSize: 16_384 }))
      .catch(() => null);
    const hash = footer?.key_value_metadata?.find(({ key }) => key === HASH_KEY)?.value ?? null;
    if (footer && !hash) throw new UsageError(`--into: ${file} was written by another program. Move it away.`);
    hashes.set(path.replace(/^year=(\d+)\/month=(\d+).*/, '$1-$2'), hash);
  }
  return hashes;
}

/** Its month's and year's folders go too, unless they hold anything else. */
export async function removeMonthFile(file: string): Promise<void> {
  await rm(file, { force: true });
  for (const folder of [dirname(file), dirname(dirname(file))]) await rmdir(folder).catch(() => {});
}
