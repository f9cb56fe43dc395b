import { movedTo, newWords, release } from './large-arrays.js';
import type { Row } from './row.js';

const FIRST_SLOTS = 16;
const HASH_DIGITS = 32;

/** Hashes with nothing between them. Thousands come from the database so, and never become a string each. */
export type JoinedHashes = string;

export const hashAt = (hashes: JoinedHashes, index: number): string =>
  hashes.slice(HASH_DIGITS * index, HASH_DIGITS * (index + 1));

/** The number that eight hex digits spell, as a signed word. */
export function wordAt(hex: string, start: number): number {
  let word = 0;
  for (let index = start; index < start + 8; index++) {
    const code = hex.charCodeAt(index);
    word = (word << 4) | ((code & 15) + 9 * (code >> 6));
  }
  return word;
}

const powerOfTwo = (least: number): number => 2 ** Math.ceil(Math.log2(least));

const first52Bits = (high: number, low: number): number => (high >>> 0) * 2 ** 20 + (low >>> 12);

/** The first 52 bits of a hash. They serve to count and compare answers, and never decide what is stored. */
export const shortHash = (hex: string): number => first52Bits(wordAt(hex, 0), wordAt(hex, 8));

/**
 * Numbers the distinct hashes of rows from 0, in the order in which they came. It compares all 128 bits, and takes about
 * 24 bytes a hash, outside the heap.
 *
 * Several readers of the same pages can share one. Each counts the distinct rows that it has seen, and a row is new to
 * it if its number is not below that count.
 */
export class HashIndex {
  size = 0;
  /** Four words for each hash. */
  #words = new Int32Array(FIRST_SLOTS);
  /** An open hash table of numbers plus one. */
  #slots = new Int32Array(FIRST_SLOTS);
  #latest: { readonly rows: readonly Row[]; readonly numbers: Int32Array } | undefined;

  constructor(private readonly part: 'rowHash' | 'keyHash' = 'rowHash') {}

  /** Gives the number of each row. It costs nothing to add the latest list again. */
  add(rows: readonly Row[]): Int32Array {
    if (this.#latest?.rows === rows) return this.#latest.numbers;
    this.#reserve(this.size + rows.length);
    const numbers = new Int32Array(rows.length);
    for (let index = 0; index < rows.length; index++)
      numbers[index] = this.#find((rows[index] as Row)[this.part], 0, true);
    this.#latest = { rows, numbers };
    return numbers;
  }

  /** Infinity for a row that was never added. */
  numberOf(row: Row): number {
    const number = this.#find(row[this.part], 0, false);
    return number < 0 ? Infinity : number;
  }

  /** -1 for a hash that was never added. */
  numbersOf(hashes: JoinedHashes): Int32Array {
    const numbers = new Int32Array(hashes.length / HASH_DIGITS);
    for (let index = 0; index < numbers.length; index++)
      numbers[index] = this.#find(hashes, HASH_DIGITS * index, false);
    return numbers;
  }

  /** The `shortHash` of each. */
  shortHashes(): Float64Array {
    const all = new Float64Array(this.size);
    for (let number = 0; number < all.length; number++)
      all[number] = first52Bits(this.#word(number, 0), this.#word(number, 1));
    return all;
  }

  clear(): void {
    this.size = 0;
    release(this.#words);
    release(this.#slots);
    this.#words = new Int32Array(FIRST_SLOTS);
    this.#slots = new Int32Array(FIRST_SLOTS);
    this.#latest = undefined;
  }

  #word(number: number, place: number): number {
    return this.#words[4 * number + place] as number;
  }

  #find(hex: string, first: number, adds: boolean): number {
    const a = wordAt(hex, first);
    const b = wordAt(hex, first + 8);
    const c = wordAt(hex, first + 16);
    const d = wordAt(hex, first + 24);
    const slots = this.#slots;
    let slot = a & (slots.length - 1);
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const n = (slots[slot] as number) - 1;
      if (this.#word(n, 0) === a && this.#word(n, 1) === b && this.#word(n, 2) === c && this.#word(n, 3) === d)
        return n;
    }
    if (!adds) return -1;
    const [words, start] = [this.#words, 4 * this.size];
    words[start] = a;
    words[start + 1] = b;
    words[start + 2] = c;
    words[start + 3] = d;
    slots[slot] = ++this.size;
    return this.size - 1;
  }

  /** Makes room for this many hashes, in a table that is at most two thirds full. */
  #reserve(size: number): void {
    if (4 * size > this.#words.length) this.#words = movedTo(newWords(powerOfTwo(4 * size)), this.#words);
    if (1.5 * size <= this.#slots.length) return;
    release(this.#slots);
    const slots = newWords(powerOfTwo(1.5 * size));
    for (let number = 0; number < this.size; number++) {
      let slot = this.#word(number, 0) & (slots.length - 1);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = number + 1;
    }
    this.#slots = slots;
  }
}
