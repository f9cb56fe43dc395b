const CHUNK_BITS = 10;
const IN_CHUNK = 2 ** CHUNK_BITS - 1;

/** A list of numbers that takes 8 bytes for each, outside the heap. It grows without being copied. */
export class NumberList {
  readonly #chunks: Float64Array[] = [];
  length = 0;

  push(value: number): void {
    if ((this.length & IN_CHUNK) === 0) this.#chunks.push(new Float64Array(IN_CHUNK + 1));
    (this.#chunks[this.length >> CHUNK_BITS] as Float64Array)[this.length++ & IN_CHUNK] = value;
  }

  at(index: number): number {
    return (this.#chunks[index >> CHUNK_BITS] as Float64Array)[index & IN_CHUNK] as number;
  }

  toArray(): Float64Array {
    const all = new Float64Array(this.length);
    for (let index = 0; index < all.length; index++) all[index] = this.at(index);
    return all;
  }
}

/** Sorts the numbers in place, and gives each once. */
export function distinctSorted(numbers: Float64Array): Float64Array {
  numbers.sort();
  let length = 0;
  for (let index = 0; index < numbers.length; index++)
    if (length === 0 || numbers[index] !== numbers[length - 1]) numbers[length++] = numbers[index] as number;
  return numbers.subarray(0, length);
}
