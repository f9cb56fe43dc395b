import { CsvError, type Options, parse } from 'csv-parse/sync';
import { DataEntry } from '../records/data-entry.js';
import { type Fields, setField } from '../records/value.js';
import { type DecodeContext, type Document, noAnswer } from './document.js';

const SEPARATORS = [',', ';', '\t', '|'];
/** The header is looked for in this much of the text. */
const HEAD_ROWS = 30;
const HEAD_LENGTH = 1 << 20;

interface Header {
  readonly separator: string;
  readonly row: number;
  readonly width: number;
  /** How many of the config's columns it names, and how many rows below are as wide. */
  readonly known: number;
  readonly alike: number;
}

const optionsFor = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  // In `1, "a"` the quotes are still quotes.
  ltrim: delimiter !== '\t',
});

const isEmpty = (cell: string) => cell.trim() === '';
const widthOf = (cells: readonly string[]) => cells.findLastIndex((cell) => !isEmpty(cell)) + 1;

/** The row and separator that name most of the config's columns; failing that, those that give the evenest table. */
function findHeader(text: string, columns: readonly string[]): Header | undefined {
  const wanted = new Set(columns.map((name) => name.toLowerCase()));
  // With no rows below it, one known word does not tell a header from a message.
  const enough = wanted.size > 1 ? 2 : 1;
  const head = text.slice(0, HEAD_LENGTH);
  const candidates = SEPARATORS.flatMap((separator) => {
    const rows = parse(head, { ...optionsFor(separator), to: HEAD_ROWS, skip_records_with_error: true });
    return rows.map((cells, row) => ({
      separator,
      row,
      width: widthOf(cells),
      known: new Set(cells.map((cell) => cell.trim().toLowerCase()).filter((name) => wanted.has(name))).size,
      alike: rows.slice(row + 1).filter((below) => below.length === cells.length && widthOf(below) > 0).length,
    }));
  });
  return candidates
    .filter(({ known, width, alike }) => known >= enough || (alike > 0 && (known > 0 || width > 1)))
    .sort((a, b) => b.known - a.known || b.width * (b.alike + 1) - a.width * (a.alike + 1))[0];
}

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

export function decodeCsv(text: string, { columns, quote }: DecodeContext): Document {
  const found = findHeader(text, columns);
  if (!found) throw noAnswer(`the answer is no CSV with a header that names ${columns.join(', ')}: ${quote(text)}`);
  const rows = parseRows(text, found.separator);
  const header = (rows[found.row] ?? []).map((cell) => cell.trim());
  const names = nameColumns(respell(header, columns));
  const records: DataEntry[] = [];
  rows.forEach((cells, row) => {
    const width = widthOf(cells);
    if (row <= found.row || width === 0) return;
    if (cells.length < found.width || width > header.length) {
      throw noAnswer(
        `CSV row ${row + 1} has ${cells.length} cells where the header has ${found.width}, so it is cut off or misquoted: ${quote(cells.join(found.separator))}`,
      );
    }
    // Files that were joined repeat their header.
    if (header.every((name, index) => name === (cells[index] ?? '').trim())) return;
    const fields: Fields = {};
    names.forEach((name, index) => {
      const cell = cells[index] ?? '';
      if (header[index] || !isEmpty(cell)) setField(fields, name, cell);
    });
    records.push(new DataEntry(fields));
  });
  return { format: 'csv', text, at: (path) => records[0]?.at(path), records: () => records };
}
