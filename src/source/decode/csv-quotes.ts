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

/** Gives a test of whether the quote at `open` is text. It throws where neither reading can be trusted. */
function createStrayTest(
  text: string,
  { separator, width, length }: CsvHeader,
): (open: number, close: number) => boolean {
  // Tabs are rare inside a value, so they are evidence by themselves. Commas are not.
  const isTab = separator === '\t';
  const isFull = (cells: readonly string[]) => cells.length >= width && cells.length <= length;
  const mark = `[${separator}]`;
  const neededQuotes = new RegExp(`(?:^|${mark})"[^"\\r\\n${separator}]*(?:${mark}|"")[^\\r\\n]*?"(?:$|${mark})`, 'm');
  const isShort = (line: string) => line.includes(separator) && line.split(separator).length < width;
  let quotesCells: boolean | undefined;
  let hasShortRows: boolean | undefined;

  return (open, close) => {
    const inside = text.slice(open + 1, close);
    const isClosed = close < text.length;
    const isWellFormed = isClosed && endOf(text, close + 1, separator) === close + 1;
    const spansLines = LINE_BREAK.test(inside);
    if (isWellFormed && !(inside.includes(separator) && (spansLines || isTab))) return false;

    const start = lineStart(text, open);
    const [first = [], ...below] = text
      .slice(start, endOf(text, close))
      .split(LINE_BREAK)
      .filter((line) => line.trim() !== '')
      .map((line) => line.split(separator));
    if (!spansLines) {
      if (!isClosed || !inside.includes(separator) || !isFull(first)) return false;
      hasShortRows ??= text.split(LINE_BREAK).some(isShort);
      return !isWellFormed || !hasShortRows;
    }

    quotesCells ??= neededQuotes.test(text);
    const sourceQuotes = quotesCells || inside.includes('""') || text.slice(start, open).includes(`"${separator}`);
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
    const line = text.slice(0, open).split(LINE_BREAK).length;
    throw noAnswer(`the CSV has a quote in line ${line} that would take the rows below it into one cell`);
  };
}

/** The text with each cell that starts with a stray quote quoted properly, so that it is read as it is written. */
export function escapeStrayQuotes(text: string, header: CsvHeader): string {
  const { separator } = header;
  const isStray = createStrayTest(text, header);
  const pieces: string[] = [];
  let copied = 0;
  for (let open = text.indexOf('"'); open >= 0; ) {
    let before = open - 1;
    while (separator !== '\t' && (text[before] === ' ' || text[before] === '\t')) before--;
    let next = open + 1;
    if (before < 0 || text[before] === separator || isBreak(text[before])) {
      const close = closingQuote(text, open);
      next = close + 1;
      if (isStray(open, close)) {
        next = endOf(text, open, separator);
        pieces.push(text.slice(copied, open), `"${text.slice(open, next).replaceAll('"', '""')}"`);
        copied = next;
      }
    }
    open = text.indexOf('"', next);
  }
  return pieces.join('') + text.slice(copied);
}
