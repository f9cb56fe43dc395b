import { CsvError, parse } from 'csv-parse/sync';
import { type Fields, setField } from '../../records/value.js';
import {
  type CsvHeader,
  findHeader,
  findSeparator,
  isEmpty,
  optionsFor,
  type QuoteMark,
  startsAsComment,
  widthOf,
  withoutOpenQuotesInComments,
} from './csv-header.js';
import { escapeStrayQuotes } from './csv-quotes.js';
import { type BodyFormat, type DecodeContext, type Document, noAnswer } from './document.js';
import { namesOf, repeatsHeader, requireNoRecord, tableOf } from './table.js';

/** Matches a text with at least four digits, which a date has in any spelling. */
const FOUR_DIGITS = /^(?:\D*\d){4}/;

/** Turns an error of the parser into a `Failure`. */
export const parserFault = (error: unknown): unknown =>
  error instanceof CsvError
    ? noAnswer(`the CSV is cut off, or has a quote that is not closed, by line ${error.lines}`)
    : error;

export const markOf = ({ csv }: DecodeContext): QuoteMark => csv?.quote ?? '"';

/** Finds the separator and the header. The start of the text is enough. */
export function requireHeader(text: string, context: DecodeContext): CsvHeader {
  const { columns, quote, csv: { columns: given } = {} } = context;
  const mark = markOf(context);
  const table = mark === '"' ? withoutOpenQuotesInComments(text) : text;
  const found = given ? findSeparator(table, given.length, mark) : findHeader(table, columns, mark);
  if (found) return found;
  const expected = given
    ? `of ${given.length} columns, as \`csv.columns\` says`
    : `with a header that names ${columns.join(', ')}`;
  throw noAnswer(`the answer is no CSV ${expected}: ${quote(text)}`);
}

/** Takes a file's next rows, and gives the records among them. `isUnended` says that no line break follows the last. */
export type RowReader = (rows: readonly string[][], isUnended: boolean) => Fields[];

export function createRowReader(
  found: CsvHeader,
  { columns, timeColumns = [], quote, csv = {} }: DecodeContext,
): RowReader {
  const { columns: given, skip_after_header: skipped = 0 } = csv;
  const layoutOf = (header: readonly string[]) => {
    const names = namesOf(header, columns);
    return { header, names, timeColumn: names.findIndex((name) => timeColumns.includes(name)) };
  };
  let { header, names, timeColumn } = layoutOf(given ?? []);
  let row = -1;
  let headerRow = found.row;
  let hasRecords = false;

  const fewestCells = found.width > 2 ? 2 : 1;
  const hasTime = (cells: readonly string[]) => timeColumn < 0 || FOUR_DIGITS.test(cells[timeColumn] ?? '');
  const isHeading = (cells: readonly string[]) =>
    !hasTime(cells) && (widthOf(cells) === 1 || /^\p{L}{3}\D*$/u.test(cells[timeColumn] ?? ''));

  /** A row may leave off its empty last cells. A message, or a piece of a row, must not pass for such a row. */
  const faultOf = (cells: readonly string[], isUnended: boolean): string | undefined => {
    if (widthOf(cells) > header.length) return 'it is misquoted';
    if (cells.length >= found.width) return undefined;
    if (isUnended) return 'it seems cut off, as no line break follows';
    const isRecord = cells.length >= fewestCells && hasTime(cells) && !startsAsComment(cells);
    return isRecord ? undefined : 'it is cut off, misquoted or no record';
  };

  function recordIn(cells: readonly string[], isUnended: boolean): Fields | undefined {
    row++;
    if (row === found.row && !given) ({ header, names, timeColumn } = layoutOf(cells.map((cell) => cell.trim())));
    if (row <= found.row || widthOf(cells) === 0) return undefined;
    if (row <= headerRow + skipped) {
      requireNoRecord(cells[timeColumn], row, quote);
      return undefined;
    }
    const fault = faultOf(cells, isUnended);
    if (fault) {
      throw noAnswer(
        `CSV row ${row + 1} has ${cells.length} cells where ${given ? '`csv.columns`' : 'the header'} has ${found.width}, so ${fault}: ${quote(cells.join(found.separator))}`,
      );
    }
    if (repeatsHeader(header, cells)) {
      headerRow = row;
      return undefined;
    }
    if (given && !hasRecords && isHeading(cells)) {
      throw noAnswer(
        `CSV row ${row + 1} is a title or a header: ${quote(cells.join(found.separator))}. Set \`csv.skip_after_header\` to the number of rows above the records`,
      );
    }
    hasRecords = true;
    const fields: Fields = {};
    names.forEach((name, index) => {
      const cell = cells[index] ?? '';
      if (header[index] || !isEmpty(cell)) setField(fields, name, cell);
    });
    return fields;
  }

  return (rows, isUnended) =>
    rows
      .map((cells, index) => recordIn(cells, isUnended && index === rows.length - 1))
      .filter((fields) => fields !== undefined);
}

export const endsLine = (text: string): boolean => text.endsWith('\n') || text.endsWith('\r');

export function decodeCsv(text: string, context: DecodeContext): Document {
  const found = requireHeader(text, context);
  const mark = markOf(context);
  const table = mark === '"' ? escapeStrayQuotes(withoutOpenQuotesInComments(text), found) : text;
  let rows: string[][];
  try {
    rows = parse(table, optionsFor(found.separator, mark));
  } catch (error) {
    throw parserFault(error);
  }
  return tableOf('csv', text, createRowReader(found, context)(rows, !endsLine(text)));
}

export const csv: BodyFormat = { label: /csv$|tsv$|separated-values/, decode: decodeCsv };
