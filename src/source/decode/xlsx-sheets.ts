import { type Fields, isBlank, setField, type Value } from '../../records/value.js';
import { type DecodeContext, type Document, noAnswer } from './document.js';
import { namesOf, repeatsHeader, requireNoRecord, tableOf } from './table.js';
import type { Sheet } from './xlsx-workbook.js';

const HEAD_ROWS = 1000;
const ALL_SHEETS = '*';

interface SheetTable extends Sheet {
  /** The index of the header among the rows, or -1 where the config gives the names. */
  readonly row: number;
  readonly header: readonly string[];
  /** How many of the config's columns the header names. */
  readonly known: number;
}

const filledIn = (cells: readonly Value[]) => cells.filter((cell) => !isBlank(cell));
const textsOf = (cells: readonly Value[]) => cells.map((cell) => String(cell ?? '').trim());
const isNote = (cells: readonly Value[]) => {
  const filled = filledIn(cells);
  return filled.length <= 1 && filled.every((cell) => typeof cell === 'string' && !/^[\d\s:./T-]+$/.test(cell));
};

/** The header is the first row that names most of the config's columns. With no columns to go by, it is the first full row. */
function tableIn(sheet: Sheet, { columns, csv }: DecodeContext): SheetTable | undefined {
  if (csv?.columns) return sheet.rows.length > 0 ? { ...sheet, row: -1, header: csv.columns, known: 0 } : undefined;
  const wanted = new Set(columns.map((name) => name.toLowerCase()));
  const head = sheet.rows.slice(0, HEAD_ROWS).map(textsOf);
  const known = head.map(
    (cells) => new Set(cells.map((cell) => cell.toLowerCase()).filter((name) => wanted.has(name))).size,
  );
  const most = Math.max(0, ...known);
  const widths = head.map((cells) => filledIn(cells).length);
  const widest = Math.max(1, ...widths);
  const row = widths.findIndex((width, index) =>
    // A title of one cell may be the name of a column.
    wanted.size > 0 ? most > 0 && known[index] === most && width >= Math.min(2, widest) : width > widest / 2,
  );
  return row < 0 ? undefined : { ...sheet, row, header: head[row] ?? [], known: most };
}

function chooseTables(sheets: readonly Sheet[], context: DecodeContext): SheetTable[] {
  const { sheet: stated, columns, quote } = context;
  const list = (some: readonly Sheet[]) => quote(some.map(({ name }) => name).join(', '));
  const noHeader = (where: string) => noAnswer(`${where} has no header that names ${columns.join(', ')}`);
  if (stated && !stated.includes(ALL_SHEETS)) {
    return [...new Set(stated)].map((wanted) => {
      const sheet = sheets.find(({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase());
      if (!sheet) throw noAnswer(`the workbook has no sheet "${wanted}". It has: ${list(sheets)}`);
      const table = tableIn(sheet, context);
      if (!table) throw noHeader(`the sheet "${wanted}"`);
      return table;
    });
  }
  const tables = sheets.flatMap((sheet) => tableIn(sheet, context) ?? []);
  if (tables.length === 0) throw noHeader(`the workbook, with the sheets ${list(sheets)},`);
  // A sheet that lacks a column or two may still hold records, so it is not passed over silently.
  const most = Math.max(...tables.map(({ known }) => known));
  const fitting = tables.filter(({ known }) => known === most || known > most / 2);
  if (stated || fitting.length === 1) return fitting;
  throw noAnswer(
    `several sheets may hold the records: ${list(fitting)}. Set \`sheet\` to a name, a list of names, or "*"`,
  );
}

/** The number of rows above the notes at the end of a sheet. An empty row sets notes off from the table. */
function endOfTable({ rows, header, row }: SheetTable): number {
  if (filledIn(header).length < 2) return rows.length;
  const last = Math.max(
    row,
    rows.findLastIndex((cells) => !isNote(cells)),
  );
  const gap = rows.findIndex((cells, index) => index > last && filledIn(cells).length === 0);
  return gap < 0 ? rows.length : gap;
}

function recordsIn(table: SheetTable, { columns, timeColumns = [], csv, quote }: DecodeContext): Fields[] {
  const { rows, header } = table;
  const width = Math.max(header.length, rows[0]?.length ?? 0);
  const names = namesOf(
    Array.from({ length: width }, (_, index) => header[index] ?? ''),
    columns,
  );
  const timeColumn = names.findIndex((name) => timeColumns.includes(name));
  const records: Fields[] = [];
  rows.slice(0, endOfTable(table)).forEach((cells, row) => {
    if (row <= table.row || filledIn(cells).length === 0 || repeatsHeader(header, cells)) return;
    if (row <= table.row + (csv?.skip_after_header ?? 0)) {
      requireNoRecord(cells[timeColumn], row, quote);
      return;
    }
    const fields: Fields = {};
    names.forEach((name, index) => {
      if (header[index] || !isBlank(cells[index])) setField(fields, name, cells[index] ?? null);
    });
    records.push(fields);
  });
  return records;
}

export function decodeSheets(sheets: readonly Sheet[], context: DecodeContext): Document {
  return tableOf(
    'xlsx',
    '',
    chooseTables(sheets, context).flatMap((table) => recordsIn(table, context)),
  );
}
