import { movedTo, newNumbers, release } from './large-arrays.js';

const FIRST_LENGTH = 8;

/** A list of numbers that takes 8 bytes for each, outside the heap. */
export class NumberList {
  #numbers = new Float64Array(FIRST_LENGTH);
  length = 0;

  push(value: number): void {
    if (this.length === this.#numbers.length) this.#numbers = movedTo(newNumbers(2 * this.length), this.#numbers);
    this.#numbers[this.length++] = value;
  }

  at(index: number): number {
    return this.#numbers[index] as number;
  }

  toArray(): Float64Array {
    return this.#numbers.slice(0, this.length);
  }

  clear(): void {
    release(this.#numbers);
    this.#numbers = new Float64Array(FIRST_LENGTH);
    this.length = 0;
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
