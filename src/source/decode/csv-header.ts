import { type Options, parse } from 'csv-parse/sync';

const SEPARATORS = [',', ';', '\t', '|'];
/** The header is looked for in the first rows below the comments, and then in more. */
const HEAD_ROWS = [30, 1000];
export const HEAD_LENGTH = 1 << 20;
const LEADING_COMMENTS = /^(?:(?:#.*)?[\r\n]){0,20000}/;
/** The line by which Excel is told the separator. */
const SEPARATOR_LINE = /^sep=.$/i;

export interface CsvHeader {
  readonly separator: string;
  readonly row: number;
  /** The number of its cells up to the last that has a name, and of all its cells. */
  readonly width: number;
  readonly length: number;
}

interface HeaderCandidate extends CsvHeader {
  /** How many of the config's columns it names, and how many rows below are as wide. */
  readonly known: number;
  readonly alike: number;
  /** It is a comment, or a short row of a wider table. */
  readonly isUnlikely: boolean;
}

/** The character around cells, or false where there is none. */
export type QuoteMark = string | false;

export const optionsFor = (delimiter: string, mark: QuoteMark): Options => ({
  delimiter,
  quote: mark,
  escape: mark || null,
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  // In `1, "a"` the quotes are still quotes.
  ltrim: delimiter !== '\t',
});

export const isEmpty = (cell: string): boolean => cell.trim() === '';
export const widthOf = (cells: readonly string[]): number => cells.findLastIndex((cell) => !isEmpty(cell)) + 1;
export const startsAsComment = (cells: readonly string[]): boolean => /^#[\s#]/.test(cells[0] ?? '');

export const leadingComments = (text: string): string => LEADING_COMMENTS.exec(text)?.[0] ?? '';

/** A quote that a comment leaves open would take the header into its cell. */
export const withoutOpenQuotesInComments = (text: string): string =>
  text.replace(LEADING_COMMENTS, (comments) =>
    comments.replace(/^#.*/gm, (line) => (line.split('"').length % 2 === 0 ? line.replaceAll('"', '') : line)),
  );

function candidatesIn(
  head: string,
  separator: string,
  mark: QuoteMark,
  to: number,
  wanted: ReadonlySet<string>,
): HeaderCandidate[] {
  const rows = parse(head, { ...optionsFor(separator, mark), to, skip_records_with_error: true });
  const rowsBelow = new Map<number, number>();
  const candidates: HeaderCandidate[] = [];
  for (const [row, cells] of [...rows.entries()].reverse()) {
    const { length } = cells;
    const width = widthOf(cells);
    const alike = rowsBelow.get(length) ?? 0;
    if (width > 0 && !startsAsComment(cells)) rowsBelow.set(length, alike + 1);
    const known = new Set(cells.map((cell) => cell.trim().toLowerCase()).filter((name) => wanted.has(name))).size;
    // Some headers are written as the last comment, right above the data.
    const next = rows[row + 1] ?? [];
    const isAboveData = !startsAsComment(next) && next.some((cell) => /^-?\d/.test(cell));
    const isUnlikely = startsAsComment(cells) && !isAboveData;
    candidates.push({ separator, row, width, length, known, alike, isUnlikely });
  }
  let tableWidth = 0;
  return candidates.reverse().map((candidate) => {
    const { width, length, alike, isUnlikely } = candidate;
    if (width === 0) tableWidth = 0;
    else if (alike > 0 && !isUnlikely) tableWidth = Math.max(tableWidth, width);
    return length < tableWidth ? { ...candidate, isUnlikely: true } : candidate;
  });
}

/** The row and separator that name most of the config's columns; failing that, those that give the evenest table. */
export function findHeader(text: string, columns: readonly string[], mark: QuoteMark): CsvHeader | undefined {
  const wanted = new Set(columns.map((name) => name.toLowerCase()));
  // With no rows below it, one known word does not tell a header from a message.
  const enough = wanted.size > 1 ? 2 : 1;
  const comments = leadingComments(text);
  const commentRows = comments.split(/\r\n?|\n/).length - 1;
  const head = text.slice(0, comments.length + HEAD_LENGTH);
  const size = ({ width, alike }: HeaderCandidate) => width * (alike + 1);
  let best: HeaderCandidate | undefined;
  for (const rows of HEAD_ROWS) {
    [best] = SEPARATORS.flatMap((separator) => candidatesIn(head, separator, mark, commentRows + rows, wanted))
      .filter(({ known, width, alike }) => known >= enough || (alike > 0 && (known > 0 || width > 1)))
      .sort((a, b) => b.known - a.known || Number(a.isUnlikely) - Number(b.isUnlikely) || size(b) - size(a));
    if (best && best.known > wanted.size / 2) break;
  }
  return best;
}

/**
 * For a file with no header, the separator that gives most rows their width. `row` is then the last comment above the
 * records, or -1.
 */
export function findSeparator(text: string, width: number, mark: QuoteMark): CsvHeader | undefined {
  const head = text.slice(0, HEAD_LENGTH);
  const [best] = SEPARATORS.map((separator) => {
    const rows = parse(head, { ...optionsFor(separator, mark), to: 1000, skip_records_with_error: true });
    const fitting = rows.filter((cells) => cells.length >= width && widthOf(cells) <= width).length;
    const row =
      rows.findIndex(
        (cells) => widthOf(cells) > 0 && !startsAsComment(cells) && !SEPARATOR_LINE.test(cells.join(separator)),
      ) - 1;
    return { separator, row, width, length: width, fitting };
  }).sort((a, b) => b.fitting - a.fitting);
  return best?.fitting ? best : undefined;
}
