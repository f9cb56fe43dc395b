import readXlsxFile from 'read-excel-file/universal';
import { DAY, SECOND } from '../../core/duration.js';
import { messageOf } from '../../core/errors.js';
import { ExactNumber, type Value } from '../../records/value.js';
import { noAnswer, type Quote } from './document.js';
import { BYTES_PER_CELL, unpacksTooLarge, unpackZip } from './unpack.js';

export interface Sheet {
  readonly name: string;
  readonly rows: readonly Value[][];
}

const MOST_ROWS = 1_048_576;
/** The instant of day 0 in each of Excel's date systems. */
const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);
/** Excel counts a 29 February 1900, so its earlier days are one later than their number says. */
const FALSE_LEAP_DAY = EPOCH_1900 + 60 * DAY;

const ADDRESS = /<(?:\w+:)?(?:c|row)\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Z]*)(\d+)["'][^<>]*?(\/?)>/g;
const ISO_DATE_CELL = /\st="d"[^<>]*><(?:\w+:)?v>([^<]+)</g;

/** The number of cells from A1 to the last that has content. The reader fills all of them in. */
function areaOf(sheetXml: string): number {
  let [rows, columns] = [0, 0];
  for (const [, letters = '', row, isEmpty] of sheetXml.matchAll(ADDRESS)) {
    if (Number(row) > MOST_ROWS) return Infinity;
    if (isEmpty || !letters) continue;
    rows = Math.max(rows, Number(row));
    columns = Math.max(
      columns,
      [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0),
    );
  }
  return rows * columns;
}

/** Excel writes a double with 17 digits, so 1.1 is 1.1000000000000001. Other programs write long integers in full. */
function readNumber(text: string): Value {
  if (/^-?[1-9]\d{15,}$/.test(text)) return new ExactNumber(text);
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

/** A cell's date, time of day, or both, in ISO spelling and without a zone. */
function spellDate(read: number, epoch: number): string {
  // The reader rounds down, and a whole second is often stored as a fraction just below it.
  const rounded = (read + 1) % SECOND === 0 ? read + 1 : read;
  const isTimeOfDay = rounded >= epoch && rounded < epoch + DAY;
  const wall = rounded > epoch && rounded < FALSE_LEAP_DAY ? rounded + DAY : rounded;
  const text = new Date(wall).toISOString().replace(/(?:\.000)?Z$/, '');
  return isTimeOfDay ? text.slice(text.indexOf('T') + 1) : text.replace(/T00:00:00$/, '');
}

/** The cells of every sheet. */
export async function readWorkbook(bytes: Buffer, limit: number, quote: Quote): Promise<Sheet[]> {
  // The reader checks neither sizes nor checksums, so the file is unpacked here first.
  let area = 0;
  let flag1904: string | undefined;
  // The reader takes an ISO text without a zone for this machine's time, so such cells keep their text.
  const isoTexts = new Map<number, string>();
  for (const member of await unpackZip(bytes, '*.{xml,rels}', limit, quote)) {
    const xml = member.bytes.toString('latin1');
    if (member.name === 'xl/workbook.xml') flag1904 = /\sdate1904=["'](1|true)["']/.exec(xml)?.[1];
    area += areaOf(xml);
    for (const [, text = ''] of xml.matchAll(ISO_DATE_CELL)) isoTexts.set(Date.parse(text), text);
  }
  if (area * BYTES_PER_CELL > limit) throw unpacksTooLarge(limit);

  // The reader knows the 1904 system only by the flag `1`, and LibreOffice writes `true`.
  const shift = flag1904 === 'true' ? EPOCH_1904 - EPOCH_1900 : 0;
  const epoch = flag1904 ? EPOCH_1904 : EPOCH_1900;
  const valueIn = (cell: unknown) =>
    cell instanceof Date ? (isoTexts.get(cell.getTime()) ?? spellDate(cell.getTime() + shift, epoch)) : (cell as Value);
  try {
    const sheets = await readXlsxFile(new Uint8Array(bytes).buffer, { trim: false, parseNumber: readNumber });
    return sheets.map(({ sheet, data = [] }) => ({ name: sheet, rows: data.map((cells) => cells.map(valueIn)) }));
  } catch (error) {
    throw noAnswer(`the XLSX file cannot be read: ${quote(messageOf(error))}`);
  }
}
