import type { CsvHeader } from './csv-header.js';
import { noAnswer } from './document.js';

/*
 * Some sources never quote, so a cell of theirs may start with a quote that is only text. A CSV parser takes everything
 * up to the next quote for that cell, whole rows included, and the result can be well formed. Such a quote is told from
 * a real one by what it would enclose.
 */

const LINE_BREAK = /\r\n?|\n/;
/** A quoted cell that holds this many lines as wide as the header holds rows, whatever else speaks against it. */
const MANY_LINES = 3;
/** A quote that is still open after this many characters of whole rows is text, wherever the next quote may be. */
const FAR = 1 << 21;

const isBreak = (character: string | undefined) => character === '\n' || character === '\r';
/** `2020-01-15` and `2021-12-03` have one shape. */
const shapeOf = (cell: string) => cell.replace(/\d+/g, '9');

function lineStart(text: string, from: number): number {
  let at = from;
  while (at > 0 && !isBreak(text[at - 1])) at--;
  return at;
}

function endOf(text: string, from: number, separator?: string): number {
  let at = from;
  while (at < text.length && text[at] !== separator && !isBreak(text[at])) at++;
  return at;
}

/** The next quote that is not doubled, or the end of the text. */
function closingQuote(text: string, open: number): number {
  let at = text.indexOf('"', open + 1);
  while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
  return at < 0 ? text.length : at;
}

/** What a whole file shows of how it is written. */
export interface CsvStyle {
  /** Some cell has quotes that it needs. */
  quotesCells(): boolean;
  hasShortRows(): boolean;
}

/** Each answer is worked out when it is first asked for. */
export function styleOf(text: string, { separator, width }: CsvHeader): CsvStyle {
  const mark = `[${separator}]`;
  const cell = `[^\\r\\n${separator}]*`;
  const neededQuotes = new RegExp(`(?:^|${mark})"[^"\\r\\n${separator}]*(?:${mark}|"")[^\\r\\n]*?"(?:$|${mark})`, 'm');
  const shortRow = () => new RegExp(`(?:^|[\\r\\n])${cell}(?:${mark}${cell}){1,${width - 2}}(?:$|[\\r\\n])`);
  let quotesCells: boolean | undefined;
  let hasShortRows: boolean | undefined;
  return {
    quotesCells: () => (quotesCells ??= neededQuotes.test(text)),
    hasShortRows: () => (hasShortRows ??= width > 2 && shortRow().test(text)),
  };
}

/** Where a text stands in its file. */
export interface PlaceInFile {
  readonly style: CsvStyle;
  readonly firstLine: number;
  readonly isLast: boolean;
}

const fits =
  ({ width, length }: CsvHeader) =>
  (cells: readonly string[]) =>
    cells.length >= width && cells.length <= length;

/** The lines that are not blank, split as if quotes were text. */
const cellsOf = (text: string, separator: string) =>
  text
    .split(LINE_BREAK)
    .filter((line) => line.trim() !== '')
    .map((line) => line.split(separator));

/** Gives a test of whether the quote at `open` is text. It throws where neither reading can be trusted. */
function createStrayTest(
  text: string,
  header: CsvHeader,
  { style, firstLine }: PlaceInFile,
): (open: number, close: number) => boolean {
  const { separator, width } = header;
  // Tabs are rare inside a value, so they are evidence by themselves. Commas are not.
  const isTab = separator === '\t';
  const isFull = fits(header);

  return (open, close) => {
    const inside = text.slice(open + 1, close);
    const isClosed = close < text.length;
    const isWellFormed = isClosed && endOf(text, close + 1, separator) === close + 1;
    const spansLines = LINE_BREAK.test(inside);
    if (isWellFormed && !(inside.includes(separator) && (spansLines || isTab))) return false;

    const start = lineStart(text, open);
    const [first = [], ...below] = cellsOf(text.slice(start, endOf(text, close)), separator);
    if (!spansLines) {
      if (!isClosed || !inside.includes(separator) || !isFull(first)) return false;
      return !isWellFormed || !style.hasShortRows();
    }

    const sourceQuotes =
      style.quotesCells() || inside.includes('""') || text.slice(start, open).includes(`"${separator}`);
    if (below.length === 0) return isTab && !sourceQuotes && isFull(first);
    if (isWellFormed && sourceQuotes && below.length < MANY_LINES) return false;

    const shapes = first.map(shapeOf);
    const shares = (cells: readonly string[], shape: RegExp) =>
      cells.some((cell, column) => shapeOf(cell) === shapes[column] && shape.test(shapeOf(cell)));
    const isWholeRow = (cells: readonly string[]) =>
      first.length >= width && isFull(cells) && (isTab || below.length >= MANY_LINES || shares(cells, /9/));
    const isDatedRow = (cells: readonly string[]) => cells.length > 1 && shares(cells, /9\D9\D9/);
    const rows = below.filter((cells) => isWholeRow(cells) || isDatedRow(cells));
    if (rows.length <= (isWellFormed ? below.length / 2 : 0)) return false;
    if (isTab ? rows.length === below.length : isFull(first) && below.every(isWholeRow)) return true;
    // The lines below may have quoted cells of their own, so only this quote's line has to be whole.
    if (!isWellFormed && isFull(first)) return true;
    const line = text.slice(0, open).split(LINE_BREAK).length + firstLine - 1;
    throw noAnswer(`the CSV has a quote in line ${line} that would take the rows below it into one cell`);
  };
}

/**
 * Quotes properly each cell that starts with a stray quote, so that it is read as it is written. The text is whole lines.
 * Unless it ends the file, a row with a quote that is still open cannot be judged yet, and is left in `rest`.
 */
export function escapeRows(text: string, header: CsvHeader, place: PlaceInFile): { escaped: string; rest: string } {
  const { separator } = header;
  const isStray = createStrayTest(text, header, place);
  const isFarFromClosed = (open: number) =>
    header.width > 1 &&
    text.length - open > FAR &&
    cellsOf(text.slice(lineStart(text, open)), separator).every(fits(header));
  const cells: { start: number; end: number; isStray: boolean }[] = [];
  let judged = text.length;
  for (let open = text.indexOf('"'); open >= 0; ) {
    let before = open - 1;
    while (separator !== '\t' && (text[before] === ' ' || text[before] === '\t')) before--;
    let next = open + 1;
    if (before < 0 || text[before] === separator || isBreak(text[before])) {
      const close = closingQuote(text, open);
      const isOpen = close === text.length && !place.isLast;
      if (isOpen && !isFarFromClosed(open)) {
        judged = lineStart(text, open);
        // The row starts further up if an earlier cell of it spans lines.
        for (let last = cells.at(-1); last && last.end > judged; last = cells.at(-1)) {
          judged = lineStart(text, last.start);
          cells.pop();
        }
        break;
      }
      const stray = isOpen || isStray(open, close);
      next = stray ? endOf(text, open, separator) : close + 1;
      if (stray || !place.isLast) cells.push({ start: open, end: next, isStray: stray });
    }
    open = text.indexOf('"', next);
  }
  let escaped = '';
  let copied = 0;
  for (const { start, end } of cells.filter((cell) => cell.isStray)) {
    escaped += `${text.slice(copied, start)}"${text.slice(start, end).replaceAll('"', '""')}"`;
    copied = end;
  }
  return { escaped: escaped + text.slice(copied, judged), rest: text.slice(judged) };
}

/** As `escapeRows`, for a whole file. */
export const escapeStrayQuotes = (text: string, header: CsvHeader): string =>
  escapeRows(text, header, { style: styleOf(text, header), firstLine: 1, isLast: true }).escaped;
