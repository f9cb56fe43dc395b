import type { Decoder } from '../decode/charset.js';

/** A text in pieces of whole lines, anew for each call. Only the last piece may lack its line break. */
export type Pieces = () => AsyncIterable<string>;

/** How far a text is whole lines. A carriage return at its end may be half of a line break. */
function endOfLines(text: string): number {
  const feed = text.lastIndexOf('\n');
  return Math.max(feed, feed + 1 + text.slice(feed + 1, -1).lastIndexOf('\r')) + 1;
}

/** Decodes bytes, and cuts the text after a line in each chunk that has one. */
export async function* piecesOf(chunks: AsyncIterable<Buffer>, decode: Decoder): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunks) {
    const text = decode(chunk, true);
    const end = endOfLines(text);
    if (end > 0) {
      yield rest + text.slice(0, end);
      rest = '';
    }
    rest += text.slice(end);
  }
  rest += decode(new Uint8Array());
  if (rest !== '') yield rest;
}

/** The first pieces, joined until they are `isEnough`. */
export async function headOf(pieces: Pieces, isEnough: (head: string) => boolean): Promise<string> {
  let head = '';
  let tested = 0;
  for await (const piece of pieces()) {
    head += piece;
    if (head.length < 2 * tested) continue;
    if (isEnough(head)) break;
    tested = head.length;
  }
  return head;
}

export const countLines = (text: string): number => text.match(/\r\n?|\n/g)?.length ?? 0;
