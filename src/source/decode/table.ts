import { DataEntry } from '../../records/data-entry.js';
import { startsWithIndex, valueAt } from '../../records/path.js';
import { type Fields, fieldOf, type Value } from '../../records/value.js';
import { type Document, type FormatName, noAnswer, type Quote } from './document.js';
import { treeOf } from './json.js';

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

/** The field name of each cell of a header. */
export const namesOf = (header: readonly string[], columns: readonly string[]): string[] =>
  nameColumns(respell(header, columns));

/** Whether a row repeats the header, as it does in files that were joined. */
export const repeatsHeader = (header: readonly string[], cells: readonly Value[]): boolean =>
  header.every(
    (name, index) =>
      name.toLowerCase() ===
      String(cells[index] ?? '')
        .trim()
        .toLowerCase(),
  );

/** Throws if a row that `skip_after_header` would skip has a date as its time, since it is then a record. */
export function requireNoRecord(time: Value | undefined, row: number, quote: Quote): void {
  const text = String(time ?? '').trim();
  if (!/^\d(?:\D*\d){3}/.test(text)) return;
  throw noAnswer(`\`csv.skip_after_header\` would skip row ${row + 1}, which is a record of ${quote(text)}`);
}

/** A column's name is read from the first row, and a path such as `-1.id` from the list of rows. */
function cellAt(rows: Fields[], path: string): Value | undefined {
  const [first] = rows;
  if (!first) return undefined;
  return fieldOf(first, path) ?? valueAt(startsWithIndex(path) ? rows : first, path);
}

/** A document of rows with named columns. */
export function tableOf(format: FormatName, text: string, records: Fields[]): Document {
  const entries = records.map((fields) => new DataEntry(fields));
  return { format, text, at: (path) => cellAt(records, path), records: () => entries, trees: () => [treeOf(records)] };
}
