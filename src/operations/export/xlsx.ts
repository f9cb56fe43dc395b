// An Excel workbook of one sheet. It is a zip of XML files, of which only the sheet grows with the rows.
import { Readable } from 'node:stream';
import { ZipFile } from 'yazl';
import { UsageError } from '../../core/errors.js';
import { surveyColumns } from './survey.js';
import { type Table, type TableColumn, valuesUnder } from './table.js';
import { cellAt, columnLetters, headingCell, STYLES } from './xlsx-cells.js';

/** A sheet has 1,048,576 rows, and the first holds the names. */
export const MOST_XLSX_ROWS = 1_048_575;
const MOST_COLUMNS = 16_384;

export const tooManyForExcel = (advice: string): UsageError =>
  new UsageError(`A sheet of Excel holds 1,048,576 rows with its heading, and there are more. ${advice}`);

const XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const SHEET = 'worksheets/sheet1.xml';

const contentType = (part: string, kind: string) =>
  `<Override PartName="/xl/${part}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml"/>`;

const relationships = (targets: Record<string, string>) =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${Object.entries(targets)
    .map(
      ([kind, target], index) => `<Relationship Id="rId${index + 1}" Type="${RELATIONS}/${kind}" Target="${target}"/>`,
    )
    .join('')}</Relationships>`;

const FIXED_PARTS = {
  '[Content_Types].xml': `<Types xmlns="${SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
${contentType('workbook.xml', 'sheet.main')}${contentType(SHEET, 'worksheet')}${contentType('styles.xml', 'styles')}</Types>`,
  '_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml' }),
  'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets><sheet name="data" sheetId="1" r:id="rId1"/></sheets></workbook>`,
  'xl/_rels/workbook.xml.rels': relationships({ worksheet: SHEET, styles: 'styles.xml' }),
  'xl/styles.xml': `<styleSheet ${MAIN}>${STYLES}</styleSheet>`,
};

/** A fixed time makes equal rows give equal files. */
const ENTRY = { mtime: new Date(2000, 0, 1), forceDosTimestamp: true };

async function* sheetOf(table: Table, columns: readonly TableColumn[]): AsyncGenerator<string> {
  const letters = columns.map((_, index) => columnLetters(index));
  const valuesOf = valuesUnder(columns.map(({ name }) => name));
  yield `${XML}<worksheet ${MAIN}><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>
<row r="1">${columns.map(({ name }, index) => headingCell(`${letters[index]}1`, name)).join('')}</row>`;
  let row = 1;
  for await (const batch of table.batches()) {
    const rows = batch.map(valuesOf).map((values) => {
      row++;
      const cells = columns.map((column, index) => cellAt(`${letters[index]}${row}`, column, values[index] ?? 'null'));
      return `<row r="${row}">${cells.join('')}</row>`;
    });
    yield rows.join('');
  }
  yield '</sheetData></worksheet>';
}

/** The caller has made sure that there are at most `MOST_XLSX_ROWS` rows. */
export async function* writeXlsx(table: Table): AsyncGenerator<Uint8Array> {
  const columns = await surveyColumns(table);
  if (columns.length > MOST_COLUMNS)
    throw new UsageError(`A sheet of Excel holds 16,384 columns, and there are ${columns.length}. Export as CSV.`);
  const zip = new ZipFile();
  const output = zip.outputStream as Readable;
  const sheet = Readable.from(sheetOf(table, columns), { objectMode: false });
  sheet.on('error', (error) => output.destroy(error));
  for (const [name, xml] of Object.entries(FIXED_PARTS)) zip.addBuffer(Buffer.from(XML + xml), name, ENTRY);
  zip.addReadStream(sheet, `xl/${SHEET}`, ENTRY);
  zip.end();
  try {
    yield* output;
  } finally {
    sheet.destroy();
  }
}
