import { createReadStream } from 'node:fs';
import { messageOf, UsageError } from '../../core/errors.js';
import { findHeader, isWorkbook, type Line, rowsBelow, tableTextOf } from '../../core/user-table.js';

/** In order of precedence: beside `expected`, a column `total` is a field. */
export const EXPECTED_NAMES = ['expected', 'count', 'total'];

export interface TotalsTable {
  readonly separator: string;
  readonly header: Line;
  readonly rows: readonly Line[];
}

/** Headers are the same whatever their case, and whether words are parted by spaces, dashes or underscores. */
export const looseName = (name: string): string =>
  name
    .normalize('NFC')
    .toLowerCase()
    .replace(/(?<=[^\s_-])[\s_-]+(?=[^\s_-])/g, '');

const namesExpected = ({ cells }: Line): boolean => cells.some((cell) => EXPECTED_NAMES.includes(looseName(cell)));
const hasNumber = ({ cells }: Line): boolean => cells.some((cell) => /^[-+]?\d[\d\s.,']*$/.test(cell));

/** The header and rows of a totals file, whichever way it was saved. */
export function readTotalsTable(bytes: Buffer, file: string): TotalsTable {
  if (isWorkbook(bytes)) {
    throw new UsageError(`${file} is a workbook (.xlsx, .xls or .ods), not CSV. Save the sheet as "CSV UTF-8".`);
  }
  const text = tableTextOf(bytes);
  if (text.includes('\0')) throw new UsageError(`${file} is not UTF-8 text. Save it as "CSV UTF-8".`);
  const found = findHeader(text, (line) => namesExpected(line) && !hasNumber(line));
  if (!found) {
    const first = text.trim().split('\n', 1)[0]?.slice(0, 80);
    throw new UsageError(
      `${file} ${first ? `starts with "${first}", and has no column \`expected\`` : 'is empty'}. ` +
        'It needs a header such as "period,expected", and one check a row.',
    );
  }
  const { separator, header } = found;
  try {
    return { separator, header, rows: rowsBelow(header, text, separator) };
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}. Close the quote, or write it twice inside a quoted cell.`);
  }
}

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
