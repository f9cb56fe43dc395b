import { createReadStream } from 'node:fs';
import { messageOf, UsageError } from '../../core/errors.js';
import { readTotalsTable, type TotalsTable } from './totals-table.js';

const LARGEST_MB = 5;

export async function readTotalsFile(file: string): Promise<TotalsTable> {
  const largest = LARGEST_MB * 1024 * 1024;
  const chunks = await createReadStream(file, { end: largest })
    .toArray()
    .catch((error: NodeJS.ErrnoException) => {
      const cause = { ENOENT: 'there is no such file', EISDIR: 'it is a directory' }[error.code ?? ''];
      throw new UsageError(`Cannot read ${file}: ${cause ?? messageOf(error)}. Name a CSV file of totals.`);
    });
  const bytes = Buffer.concat(chunks);
  if (bytes.length > largest) {
    throw new UsageError(`${file} is over ${LARGEST_MB} MB, the limit for a totals file. Split it into several.`);
  }
  return readTotalsTable(bytes, file);
}
