// Reads a large table as a series of documents, with the same code that reads a small one as a single document.
import { finished } from 'node:stream/promises';
import { Parser } from 'csv-parse';
import { createRowReader, endsLine, markOf, parserFault, requireHeader } from '../decode/csv.js';
import {
  type CsvHeader,
  HEAD_LENGTH,
  leadingComments,
  optionsFor,
  withoutOpenQuotesInComments,
} from '../decode/csv-header.js';
import { type CsvStyle, escapeRows, styleOf } from '../decode/csv-quotes.js';
import { requireData } from '../decode/decode.js';
import type { DecodeContext, Document, FormatName } from '../decode/document.js';
import { decodeJsonLines } from '../decode/jsonl.js';
import { tableOf } from '../decode/table.js';
import { countLines, headOf, type Pieces } from './pieces.js';
import { tooLong } from './size-limits.js';

/** A text that is read in pieces. */
export interface LargeText {
  readonly pieces: Pieces;
  /** Enough of its start to find a header in, or to quote. */
  readonly head: string;
  /** The most characters in one row. */
  readonly longestRow: number;
}

async function* jsonLinesDocuments({ pieces }: LargeText, context: DecodeContext): AsyncGenerator<Document> {
  let line = 1;
  for await (const piece of pieces()) {
    yield decodeJsonLines(piece, context, line);
    line += countLines(piece);
  }
}

/** The pieces, with the open quotes taken out of the comments at the top. */
async function* tablePieces({ pieces, head }: LargeText): AsyncGenerator<string> {
  const comments = leadingComments(head);
  let skip = comments.length;
  let before = withoutOpenQuotesInComments(comments);
  for await (const piece of pieces()) {
    if (piece.length >= skip) {
      yield before + piece.slice(skip);
      before = '';
    }
    skip = Math.max(0, skip - piece.length);
  }
}

/** Any line may show how the file is written, so this takes a reading of its own. */
async function styleIn(text: LargeText, header: CsvHeader): Promise<CsvStyle> {
  let [quotesCells, hasShortRows] = [false, false];
  for await (const piece of tablePieces(text)) {
    const style = styleOf(piece, header);
    quotesCells ||= style.quotesCells();
    hasShortRows ||= style.hasShortRows();
    if (quotesCells && hasShortRows) break;
  }
  return { quotesCells: () => quotesCells, hasShortRows: () => hasShortRows };
}

async function* escapedPieces(text: LargeText, header: CsvHeader): AsyncGenerator<string> {
  const style = await styleIn(text, header);
  let firstLine = 1;
  let waiting = '';
  let tried = 0;
  for await (const piece of tablePieces(text)) {
    waiting += piece;
    // A long cell is searched again only when its text has doubled.
    if (waiting.length < Math.min(2 * tried, text.longestRow) || !endsLine(piece)) continue;
    const { escaped, rest } = escapeRows(waiting, header, { style, firstLine, isLast: false });
    if (rest.length > text.longestRow)
      throw tooLong(`a quoted cell, from line ${firstLine + countLines(escaped)},`, text.longestRow);
    firstLine += countLines(escaped);
    waiting = rest;
    tried = rest.length;
    yield escaped;
  }
  yield escapeRows(waiting, header, { style, firstLine, isLast: true }).escaped;
}

async function* csvDocuments(text: LargeText, context: DecodeContext): AsyncGenerator<Document> {
  const header = requireHeader(text.head, context);
  const mark = markOf(context);
  const read = createRowReader(header, context);
  const rows: string[][] = [];
  const parser = new Parser(optionsFor(header.separator, mark)).on('data', (cells: string[]) => rows.push(cells));
  const fault = finished(parser).then(() => null, parserFault);
  let isEnded = true;
  let sinceRow = 0;
  for await (const piece of mark === '"' ? escapedPieces(text, header) : text.pieces()) {
    if (piece === '') continue;
    isEnded = endsLine(piece);
    const before = rows.length;
    if (await new Promise((resolve) => parser.write(piece, resolve))) break;
    sinceRow = rows.length > before ? 0 : sinceRow + piece.length;
    if (sinceRow > text.longestRow) throw tooLong('a quoted cell', text.longestRow);
    // The latest row waits, since it may be the last.
    yield tableOf('csv', piece, read(rows.splice(0, rows.length - 1), false));
  }
  parser.end();
  const error = await fault;
  if (error) throw error;
  yield tableOf('csv', '', read(rows, !isEnded));
}

const READERS: Partial<Record<FormatName, typeof csvDocuments>> = { csv: csvDocuments, jsonl: jsonLinesDocuments };

export const isReadInParts = (format: FormatName): boolean => format in READERS;

export async function largeTextOf(pieces: Pieces, longestRow: number): Promise<LargeText> {
  const head = await headOf(pieces, (text) => text.length >= leadingComments(text).length + HEAD_LENGTH);
  return { pieces, head, longestRow };
}

/** The records of these documents are those that `decode` finds in the whole text, and it throws what `decode` throws. */
export async function* documentsOf(
  format: FormatName,
  text: LargeText,
  context: DecodeContext,
): AsyncGenerator<Document> {
  requireData({ format, text: text.head }, context);
  yield* READERS[format]?.(text, context) ?? [];
}
