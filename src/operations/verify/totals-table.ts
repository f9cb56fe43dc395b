import { createReadStream } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { messageOf, UsageError } from '../../core/errors.js';
import { decodeUserText } from '../../core/user-text.js';

/** In order of precedence: beside `expected`, a column `total` is a field. */
export const EXPECTED_NAMES = ['expected', 'count', 'total'];

const SEPARATORS = [',', ';', '\t', '|'];
/** How far down the header is looked for. */
const TITLE_LINES = 100;
const WORKBOOK_SIGNATURES = ['504b0304', 'd0cf11e0'];

export interface Line {
  /** Where the row starts in the file, from 1. */
  readonly line: number;
  readonly cells: readonly string[];
}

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

function linesOf(text: string, delimiter: string, toLine = -1): Line[] {
  const lines: Line[] = [];
  parse(text, {
    delimiter,
    record_delimiter: '\n',
    to_line: toLine,
    ltrim: delimiter !== '\t',
    relax_quotes: true,
    relax_column_count: true,
    skip_records_with_error: toLine > 0,
    on_record(written: string[], { lines: last }) {
      const cells = written.map((cell) => cell.trim());
      if (cells.some(Boolean)) lines.push({ line: last - written.join('').split('\n').length + 1, cells });
      return null;
    },
  });
  return lines;
}

const namesExpected = ({ cells }: Line): boolean => cells.some((cell) => EXPECTED_NAMES.includes(looseName(cell)));
const hasNumber = ({ cells }: Line): boolean => cells.some((cell) => /^[-+]?\d[\d\s.,']*$/.test(cell));
const widthOf = ({ cells }: Line): number => cells.filter(Boolean).length;

/** Finds the header and separator. The widest candidate line wins, because a title may say "Total" too. */
function findHeader(text: string, separators: readonly string[]) {
  return separators
    .flatMap((separator) =>
      linesOf(text, separator, TITLE_LINES)
        .filter((line) => namesExpected(line) && !hasNumber(line))
        .map((header) => ({ separator, header })),
    )
    .sort((a, b) => widthOf(b.header) - widthOf(a.header) || a.header.line - b.header.line)[0];
}

/** The header and rows of a totals file, whichever way it was saved. */
export function readTotalsTable(bytes: Buffer, file: string): TotalsTable {
  if (WORKBOOK_SIGNATURES.includes(bytes.toString('hex', 0, 4))) {
    throw new UsageError(`${file} is a workbook (.xlsx, .xls or .ods), not CSV. Save the sheet as "CSV UTF-8".`);
  }
  const text = decodeUserText(bytes).replace(/\r+\n|\r/g, '\n');
  if (text.includes('\0')) throw new UsageError(`${file} is not UTF-8 text. Save it as "CSV UTF-8".`);
  const declared = /^"?sep=([^\n"])/i.exec(text)?.[1];
  const found = findHeader(text, declared ? [declared] : SEPARATORS);
  if (!found) {
    const first = text.trim().split('\n', 1)[0]?.slice(0, 80);
    throw new UsageError(
      `${file} ${first ? `starts with "${first}", and has no column \`expected\`` : 'is empty'}. ` +
        'It needs a header such as "period,expected", and one check a row.',
    );
  }
  const { separator, header } = found;
  let lines: Line[];
  try {
    lines = linesOf(text, separator);
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}. Close the quote, or write it twice inside a quoted cell.`);
  }
  const repeatsHeader = ({ cells }: Line) => cells.join() === header.cells.join();
  return { separator, header, rows: lines.filter((row) => row.line > header.line && !repeatsHeader(row)) };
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
