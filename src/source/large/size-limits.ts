import type { SourceConfig } from '../../config/dataset.js';
import { Failure } from '../../core/failure.js';

const MB = 1024 ** 2;
const GB = 1024 ** 3;
/** Tables shrink 5 to 50 times. A file that is made to fill memory or a disk shrinks about 1,000 times. */
const MOST_EXPANSION = 200;
/** A string cannot be much longer than twice this. */
const LONGEST_ROW = 256 * MB;
const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;

/** In bytes, after decompression. */
export interface SizeLimits {
  /** A body up to this size is read whole in any format. */
  readonly small: number;
  /** For a body that is held in memory. */
  readonly held: number;
  /** For one row of a body that is read in parts. */
  readonly row: number;
  /** For a body that is read in parts. */
  readonly streamed: number;
  /** The same, where the server does not say how long the body is. It may have no end. */
  readonly unannounced: number;
}

/** A `max_body` that the config sets holds for every body. */
export const sizeLimitsOf = ({ http: { max_body }, statesMaxBody }: SourceConfig): SizeLimits => ({
  small: 4 * MB,
  held: max_body,
  row: Math.min(max_body, LONGEST_ROW),
  streamed: statesMaxBody ? max_body : 64 * GB,
  unannounced: statesMaxBody ? max_body : 8 * GB,
});

export const tooLarge = (limit: number): Failure =>
  new Failure('too_large', `the answer is larger than max_body (${spellSize(limit)})`);

export const tooLong = (what: string, limit: number): Failure =>
  new Failure('too_large', `the answer has ${what} of over ${spellSize(limit)}`);

/** Gives a check for each next chunk of a body, and the number of packed bytes that the chunks so far came from. */
export function createSizeCheck(
  { held, row }: SizeLimits,
  most: number,
  tooMuch: (limit: number) => Failure,
): (chunk: Uint8Array, packed: number) => void {
  let size = 0;
  let sinceBreak = 0;
  return (chunk, packed) => {
    size += chunk.length;
    if (size > most) throw tooMuch(most);
    sinceBreak = chunk.includes(LINE_FEED) || chunk.includes(CARRIAGE_RETURN) ? 0 : sinceBreak + chunk.length;
    if (sinceBreak > row) throw tooLong('a line', row);
    if (size > held && size > packed * MOST_EXPANSION) {
      throw new Failure(
        'too_large',
        `the answer unpacks to over ${MOST_EXPANSION} times its size, and is larger than max_body (${spellSize(held)})`,
      );
    }
  };
}

function spellSize(bytes: number): string {
  const sizes = [1024, 1000].flatMap((base) => ['GB', 'MB', 'KB'].map((unit, i) => [unit, base ** (3 - i)] as const));
  const [unit, size] = sizes.sort((a, b) => b[1] - a[1]).find(([, size]) => bytes % size === 0) ?? ['B', 1];
  return `${bytes / size}${unit}`;
}
