// Reads a small CSV file as people save it: with any separator, and with titles above its header.
import { parse } from 'csv-parse/sync';
import { decodeUserText } from './user-text.js';

export const SEPARATORS = [',', ';', '\t', '|'];
/** How far down the header is looked for. */
const TITLE_LINES = 100;
const MARKDOWN_FENCE = /^```\w*$/gm;
const WORKBOOK_SIGNATURES = ['504b0304', 'd0cf11e0'];

export interface Line {
  /** Where the row starts in the file, from 1. */
  readonly line: number;
  readonly cells: readonly string[];
}

export const isWorkbook = (bytes: Buffer): boolean => WORKBOOK_SIGNATURES.includes(bytes.toString('hex', 0, 4));

/** The text, with a line feed for each line break, and without the fences that a copy from a chat has. */
export const tableTextOf = (bytes: Buffer): string =>
  decodeUserText(bytes)
    .replace(/\r+\n|\r/g, '\n')
    .replace(MARKDOWN_FENCE, '');

export const filledCells = ({ cells }: Pick<Line, 'cells'>): number => cells.filter(Boolean).length;

/** The rows that are not empty, with trimmed cells. With `toLine`, rows that cannot be read are left out. */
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
      // Spreadsheets keep leading zeros by writing ="007".
      const cells = written.map((cell) => cell.trim().replace(/^="(.*)"$/, '$1'));
      if (cells.some(Boolean)) lines.push({ line: last - written.join('').split('\n').length + 1, cells });
      return null;
    },
  });
  return lines;
}

/** Of the lines that could be the header under any separator, the widest, since a title may name a column too. */
export function findHeader(text: string, couldBeHeader: (line: Line) => boolean) {
  const declared = /^"?sep=([^\n"])/i.exec(text)?.[1];
  return (declared ? [declared] : SEPARATORS)
    .flatMap((separator) =>
      linesOf(text, separator, TITLE_LINES)
        .filter(couldBeHeader)
        .map((header) => ({ separator, header })),
    )
    .sort((a, b) => filledCells(b.header) - filledCells(a.header) || a.header.line - b.header.line)[0];
}

/** The rows below the header, without those that repeat it. Throws where a quote is not closed. */
export const rowsBelow = (header: Line, text: string, separator: string): Line[] =>
  linesOf(text, separator).filter(({ line, cells }) => line > header.line && cells.join() !== header.cells.join());
