import { CsvError, parse } from 'csv-parse/sync';
import { type Fields, setField } from '../../records/value.js';
import {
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

function parseRows(text: string, separator: string, mark: QuoteMark): string[][] {
  try {
    return parse(text, optionsFor(separator, mark));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw noAnswer(`the CSV is cut off, or has a quote that is not closed, by line ${error.lines}`);
  }
}

export function decodeCsv(text: string, { columns, timeColumns = [], quote, csv = {} }: DecodeContext): Document {
  const { columns: given, skip_after_header: skipped = 0, quote: mark = '"' } = csv;
  const table = mark === '"' ? withoutOpenQuotesInComments(text) : text;
  const found = given ? findSeparator(table, given.length, mark) : findHeader(table, columns, mark);
  if (!found) {
    const expected = given
      ? `of ${given.length} columns, as \`csv.columns\` says`
      : `with a header that names ${columns.join(', ')}`;
    throw noAnswer(`the answer is no CSV ${expected}: ${quote(text)}`);
  }
  const rows = parseRows(mark === '"' ? escapeStrayQuotes(table, found) : table, found.separator, mark);
  const header = given ?? (rows[found.row] ?? []).map((cell) => cell.trim());
  const names = namesOf(header, columns);
  const timeColumn = names.findIndex((name) => timeColumns.includes(name));
  const fewestCells = found.width > 2 ? 2 : 1;
  const hasTime = (cells: readonly string[]) => timeColumn < 0 || FOUR_DIGITS.test(cells[timeColumn] ?? '');
  const isHeading = (cells: readonly string[]) =>
    !hasTime(cells) && (widthOf(cells) === 1 || /^\p{L}{3}\D*$/u.test(cells[timeColumn] ?? ''));
  const unendedRow = /[\r\n]/.test(text.slice(-1)) ? -1 : rows.length - 1;

  /** A row may leave off its empty last cells. A message, or a piece of a row, must not pass for such a row. */
  const faultOf = (cells: readonly string[], row: number): string | undefined => {
    if (widthOf(cells) > header.length) return 'it is misquoted';
    if (cells.length >= found.width) return undefined;
    if (row === unendedRow) return 'it seems cut off, as no line break follows';
    const isRecord = cells.length >= fewestCells && hasTime(cells) && !startsAsComment(cells);
    return isRecord ? undefined : 'it is cut off, misquoted or no record';
  };

  const records: Fields[] = [];
  let headerRow = found.row;
  rows.forEach((cells, row) => {
    if (row <= found.row || widthOf(cells) === 0) return;
    if (row <= headerRow + skipped) {
      requireNoRecord(cells[timeColumn], row, quote);
      return;
    }
    const fault = faultOf(cells, row);
    if (fault) {
      throw noAnswer(
        `CSV row ${row + 1} has ${cells.length} cells where ${given ? '`csv.columns`' : 'the header'} has ${found.width}, so ${fault}: ${quote(cells.join(found.separator))}`,
      );
    }
    if (repeatsHeader(header, cells)) {
      headerRow = row;
      return;
    }
    if (given && records.length === 0 && isHeading(cells)) {
      throw noAnswer(
        `CSV row ${row + 1} is a title or a header: ${quote(cells.join(found.separator))}. Set \`csv.skip_after_header\` to the number of rows above the records`,
      );
    }
    const fields: Fields = {};
    names.forEach((name, index) => {
      const cell = cells[index] ?? '';
      if (header[index] || !isEmpty(cell)) setField(fields, name, cell);
    });
    records.push(fields);
  });
  return tableOf('csv', text, records);
}

export const csv: BodyFormat = { label: /csv$|tsv$|separated-values/, decode: decodeCsv };
