// A value as a cell of a worksheet. What Excel would round, or cannot show, is written as text.
import Big from 'big.js';
import { DAY } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { plainText } from './json-members.js';
import type { TableColumn } from './table.js';

const MOST_DIGITS = 15;
const MOST_EXPONENT = 307;
const MOST_CHARACTERS = 32_767;
/** Excel counts days from here, but takes 1900 for a leap year, so earlier days than `FIRST_DAY` come out wrong. */
const DAY_ZERO = Date.parse('1899-12-30');
const FIRST_DAY = Date.parse('1900-03-01');
const TO_THE_MILLISECOND = /^\d{4}-\d\d-\d\d(T[\d:]{8}\.\d{3}Z?)?$/;

/** The places of the cell formats in `STYLES`. */
const STYLE = { text: 1, whole: 2, date: 3, timestamp: 4, heading: 5 };

export const STYLES = `<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>
<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
<cellXfs count="6"><xf numFmtId="0"/>${[49, 1, 164, 165].map((id) => `<xf numFmtId="${id}" applyNumberFormat="1"/>`).join('')}
<xf numFmtId="49" fontId="1" applyNumberFormat="1" applyFont="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>`;

/** Characters that XML cannot hold, and the `_` of a text that looks like the format's escape for them. */
const UNWRITABLE = /[^\t\n -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]|_(?=x[0-9A-Fa-f]{4}_)/gu;

const escaped = (text: string): string =>
  text
    .replace(UNWRITABLE, (found) => `_x${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`)
    .replace(/[&<>]/g, (found) => `&#${found.charCodeAt(0)};`);

/** `A` for 0, `AA` for 26. */
export const columnLetters = (index: number): string =>
  (index < 26 ? '' : columnLetters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));

function textCell(place: string, column: string, text: string, style = STYLE.text): string {
  if (text.length > MOST_CHARACTERS) {
    throw new UsageError(
      `A value of ${column} has ${text.length} characters, and a cell of Excel holds 32,767. Export as CSV or Parquet, or shorten it in a query.`,
    );
  }
  return `<c r="${place}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${escaped(text)}</t></is></c>`;
}

export const headingCell = (place: string, name: string): string => textCell(place, 'the heading', name, STYLE.heading);

/** Empty for null. */
export function cellAt(place: string, { name, type }: TableColumn, json: string): string {
  if (json === 'null') return '';
  if (type === 'json') return textCell(place, name, json);
  if (json === 'true' || json === 'false') return `<c r="${place}" t="b"><v>${Number(json === 'true')}</v></c>`;
  if (/^[-\d]/.test(json)) {
    const { c: digits, e: exponent } = Big(json);
    if (digits.length > MOST_DIGITS || Math.abs(exponent) > MOST_EXPONENT) return textCell(place, name, json);
    const isWhole = digits.length <= exponent + 1 && exponent < MOST_DIGITS;
    return `<c r="${place}"${isWhole ? ` s="${STYLE.whole}"` : ''}><v>${json}</v></c>`;
  }
  const text = plainText(json);
  if ((type === 'date' || type === 'timestamp' || type === 'local_timestamp') && TO_THE_MILLISECOND.test(text)) {
    const instant = Date.parse(type === 'local_timestamp' ? `${text}Z` : text);
    const style = type === 'date' ? STYLE.date : STYLE.timestamp;
    if (instant >= FIRST_DAY) return `<c r="${place}" s="${style}"><v>${(instant - DAY_ZERO) / DAY}</v></c>`;
  }
  return textCell(place, name, text);
}
