import { type BodyFormat, noAnswer } from './document.js';
import { isZip } from './unpack.js';

/** Excel's older binary files and its encrypted ones are compound files. */
const isCompoundFile = (bytes: Buffer) => bytes.toString('hex', 0, 8) === 'd0cf11e0a1b11ae1';

export const xlsx: BodyFormat = {
  label: /xls[xm]$|spreadsheetml\.sheet$/,
  isOftenMislabelled: true,
  binary: {
    isMarked: (bytes) => isCompoundFile(bytes) || (isZip(bytes) && bytes.includes('xl/workbook.xml')),
    async open(bytes, limit, quote) {
      if (isCompoundFile(bytes))
        throw noAnswer('the answer is an .xls file or has a password, and cannot be read. Ask for .xlsx or CSV');
      const [{ readWorkbook }, { decodeSheets }] = await Promise.all([
        import('./xlsx-workbook.js'),
        import('./xlsx-sheets.js'),
      ]);
      const sheets = await readWorkbook(bytes, limit, quote);
      return (context) => decodeSheets(sheets, context);
    },
  },
  decode(text, { quote }) {
    throw noAnswer(`the answer is no XLSX file, or is cut off: ${quote(text)}`);
  },
};
