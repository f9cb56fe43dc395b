// Reads a file of partition values: CSV as people save it, JSON, JSON Lines, or one value a line.
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';

import type { PartitionList } from '../../config/dataset.js';
import { messageOf, UsageError } from '../../core/errors.js';
import {
  filledCells,
  findHeader,
  isWorkbook,
  type Line,
  rowsBelow,
  SEPARATORS,
  tableTextOf,
} from '../../core/user-table.js';
import { parseJson } from '../../records/parse-json.js';
import { fieldOf, isFields, type Value } from '../../records/value.js';
import { refuseFooter } from './list-footer.js';
import { fieldsOf, type ListEntry } from './list-rows.js';

const LARGEST_MB = 50;
/** No text has it, so it reads each line as one cell. */
const NO_SEPARATOR = '\0';

const loose = (name: string) =>
  name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '');

/** The places of the names that mean `field`: its exact spelling, or else any that differs in case and spaces. */
function placesOf(field: string, names: readonly string[]): number[] {
  const where = (fits: (name: string) => boolean) => names.flatMap((name, index) => (fits(name) ? [index] : []));
  const exact = where((name) => name === field);
  return exact.length > 0 ? exact : where((name) => loose(name) === loose(field));
}

function tableEntries(text: string, separator: string, header: Line, list: PartitionList): ListEntry[] {
  const places = fieldsOf(list).map((field) => {
    const [place, another] = placesOf(field, header.cells);
    if (place === undefined) throw new Error(`it has no column \`${field}\`, only ${header.cells.join(', ')}`);
    if (another !== undefined) throw new Error(`two columns are called \`${field}\`. Rename one`);
    return place;
  });
  const isNote = (row: Line) => filledCells(row) === 1 && /^#(?:\s|$)/.test(row.cells[0] ?? '');
  const rows = rowsBelow(header, text, separator).filter((row) => !isNote(row));
  refuseFooter(rows);
  return rows.map(({ line, cells }) => {
    if (cells.slice(header.cells.length).some(Boolean))
      throw new Error(`line ${line} has more cells than the header. Put quotes around a cell that has "${separator}"`);
    if (places.slice(0, list.columns.length).some((place) => place >= cells.length) && filledCells({ cells }) > 1)
      throw new Error(`line ${line} has too few cells. Complete it, or remove it`);
    return { place: `line ${line}`, cells: places.map((place) => cells[place] ?? null) };
  });
}

function textEntries(text: string, list: PartitionList, file: string): ListEntry[] {
  const isTable = /\.[ct]sv$/i.test(file);
  const fields = fieldsOf(list);
  const isNamed = list.columns.some((column) => column.isNamed);
  const written = text.split('\n').map((each, index) => ({ line: index + 1, value: each.trim() }));
  const lines = written.filter(({ value }) => value && !/^#(?:\s|$)/.test(value));
  const found = findHeader(text, ({ cells }) => list.columns.every(({ field }) => placesOf(field, cells).length > 0));
  // In a plain list, a value that equals the field's name is no header, and the lines above it are no title.
  if (found && (filledCells(found.header) > 1 || (isTable && isNamed) || found.header.line === lines[0]?.line))
    return tableEntries(text, found.header.cells.length > 1 ? found.separator : NO_SEPARATOR, found.header, list);
  const hasCells = lines.length > 0 && lines.every(({ value }) => SEPARATORS.some((each) => value.includes(each)));
  const looksLikeTable = isTable ? isNamed || lines.some(({ value }) => /[,;\t|]/.test(value)) : isNamed && hasCells;
  if (lines.length > 0 && (fields.length > 1 || looksLikeTable)) {
    const wanted = fields.map((field) => `\`${field}\``).join(' and ');
    throw new Error(
      `it starts with "${lines[0]?.value.slice(0, 80)}", and has no header with ${wanted}. Set \`field\` to a column's name, or leave it out for one value a line`,
    );
  }
  const rows = lines.map(({ line, value }) => ({ line, cells: [value.replace(/^"(.*)"$/, '$1')] }));
  refuseFooter(rows);
  return rows.map(({ line, cells }) => ({ place: `line ${line}`, cells }));
}

/** The items of a list, of an object's only list, or of an object of objects. */
function itemsOf(document: Value): Value[] {
  if (Array.isArray(document)) return document;
  const members = isFields(document) ? Object.values(document) : [];
  const lists = members.filter((member) => Array.isArray(member));
  if (lists.length > 1) throw new Error('it holds several lists. Save the one with the values by itself');
  return lists[0] ?? (members.length > 0 && members.every(isFields) ? members : [document]);
}

function memberOf(item: Value | undefined, field: string): Value | undefined {
  if (!isFields(item)) return undefined;
  const names = Object.keys(item);
  const name = names[placesOf(field, names)[0] ?? -1];
  if (name !== undefined) return fieldOf(item, name);
  const [, first, rest] = /^([^.]+)\.(.+)$/.exec(field) ?? [];
  return first && rest ? memberOf(memberOf(item, first), rest) : undefined;
}

function jsonEntries(text: string, list: PartitionList, file: string): ListEntry[] {
  const isLines = /\.(?:jsonl|ndjson)$/i.test(file) || /^\{.*\}[ \t]*\n\s*\{/.test(text);
  const items = isLines
    ? text.split('\n').flatMap((line) => (line.trim() ? [parseJson(line)] : []))
    : itemsOf(parseJson(text));
  const fields = fieldsOf(list);
  const isPlain = fields.length === 1 && !items.some(isFields);
  const entries = items.map((item, index) => ({
    place: `item ${index + 1}`,
    cells: isPlain ? [item] : fields.map((field) => memberOf(item, field)),
  }));
  // No value need have ended yet, so `until` may be absent.
  const absent = fields.find(
    (field, at) => field !== list.until && entries.every(({ cells }) => cells[at] === undefined),
  );
  if (absent && items.length > 0) throw new Error(`no item has \`${absent}\`. Name a field that the items have`);
  return entries;
}

export async function readListFile(list: PartitionList, file: string, folder: string): Promise<ListEntry[]> {
  try {
    const path = resolve(folder, file);
    if ((await stat(path)).size > LARGEST_MB * 2 ** 20)
      throw new Error(`it is over ${LARGEST_MB} MB. Keep only the columns that are needed`);
    const bytes = await readFile(path);
    if (isWorkbook(bytes)) throw new Error('it is a workbook. Save the sheet as "CSV UTF-8"');
    const text = tableTextOf(bytes);
    if (text.includes('\0')) throw new Error('it is not UTF-8 text. Save it as UTF-8');
    const isJson =
      /\.(?:jsonl?|ndjson)$/i.test(file) || (!/\.[ct]sv$/i.test(file) && /^\s*(?:\{\s*"|\[\s*["{])/.test(text));
    return isJson && text.trim() ? jsonEntries(text.trim(), list, file) : textEntries(text, list, file);
  } catch (error) {
    const cause = {
      ENOENT: 'there is no such file. Its path starts at the folder of the config',
      EISDIR: 'it is a directory. Name a file',
    }[(error as NodeJS.ErrnoException).code ?? ''];
    throw new UsageError(`Cannot read partitions from ${file}: ${cause ?? messageOf(error)}.`);
  }
}
