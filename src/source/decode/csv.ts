import { CsvError, parse } from 'csv-parse/sync';
import { DataEntry } from '../../records/data-entry.js';
import { startsWithIndex, valueAt } from '../../records/path.js';
import { type Fields, fieldOf, setField, type Value } from '../../records/value.js';
import {
  findHeader,
  isEmpty,
  optionsFor,
  startsAsComment,
  widthOf,
  withoutOpenQuotesInComments,
} from './csv-header.js';
import { escapeStrayQuotes } from './csv-quotes.js';
import { type BodyFormat, type DecodeContext, type Document, noAnswer } from './document.js';
import { treeOf } from './json.js';

/** Matches a text with at least four digits, which a date has in any spelling. */
const FOUR_DIGITS = /^(?:\D*\d){4}/;

/** A column that the config spells in another case takes the config's spelling, so that it is one field in every file. */
function respell(header: readonly string[], columns: readonly string[]): string[] {
  const missing = new Map(columns.filter((name) => !header.includes(name)).map((name) => [name.toLowerCase(), name]));
  return header.map((cell) => (columns.includes(cell) ? cell : (missing.get(cell.toLowerCase()) ?? cell)));
}

/** No column is dropped: one without a name is `column_3`, and the second `price` is `price_2`. */
function nameColumns(header: readonly string[]): string[] {
  const written = new Set(header);
  const given = new Set<string>();
  const counts = new Map<string, number>();
  return header.map((cell, index) => {
    const stem = cell || `column_${index + 1}`;
    let name = stem;
    while (given.has(name) || (name !== cell && written.has(name))) {
      counts.set(stem, (counts.get(stem) ?? 1) + 1);
      name = `${stem}_${counts.get(stem)}`;
    }
    given.add(name);
    return name;
  });
}

function parseRows(text: string, separator: string): string[][] {
  try {
    return parse(text, optionsFor(separator));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw noAnswer(`the CSV is cut off, or has a quote that is not closed, by line ${error.lines}`);
  }
}

/** A column's name is read from the first row, and a path such as `-1.id` from the list of rows. */
function cellAt(rows: Fields[], path: string): Value | undefined {
  const [first] = rows;
  if (!first) return undefined;
  return fieldOf(first, path) ?? valueAt(startsWithIndex(path) ? rows : first, path);
}

export function decodeCsv(text: string, { columns, timeColumns = [], quote }: DecodeContext): Document {
  const table = withoutOpenQuotesInComments(text);
  const found = findHeader(table, columns);
  if (!found) throw noAnswer(`the answer is no CSV with a header that names ${columns.join(', ')}: ${quote(text)}`);
  const rows = parseRows(escapeStrayQuotes(table, found), found.separator);
  const header = (rows[found.row] ?? []).map((cell) => cell.trim());
  const names = nameColumns(respell(header, columns));
  const timeColumn = names.findIndex((name) => timeColumns.includes(name));
  const fewestCells = found.width > 2 ? 2 : 1;
  const hasTime = (cells: readonly string[]) => timeColumn < 0 || FOUR_DIGITS.test(cells[timeColumn] ?? '');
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
  rows.forEach((cells, row) => {
    if (row <= found.row || widthOf(cells) === 0) return;
    const fault = faultOf(cells, row);
    if (fault) {
      throw noAnswer(
        `CSV row ${row + 1} has ${cells.length} cells where the header has ${found.width}, so ${fault}: ${quote(cells.join(found.separator))}`,
      );
    }
    // Files that were joined repeat their header.
    if (header.every((name, index) => name === (cells[index] ?? '').trim())) return;
    const fields: Fields = {};
    names.forEach((name, index) => {
      const cell = cells[index] ?? '';
      if (header[index] || !isEmpty(cell)) setField(fields, name, cell);
    });
    records.push(fields);
  });
  const entries = records.map((fields) => new DataEntry(fields));
  return {
    format: 'csv',
    text,
    at: (path) => cellAt(records, path),
    records: () => entries,
    trees: () => [treeOf(records)],
  };
}

export const csv: BodyFormat = { label: /csv$|tsv$|separated-values/, decode: decodeCsv };
