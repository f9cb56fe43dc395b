import { wordAt } from '../../core/hash-index.js';
import type { Row } from '../../core/row.js';

/** The filter has 2 to the power of this many bits, which is 16 MB. */
const ADDRESS_BITS = 27;

/** Sets the bit that the hex digits from `start` on choose, and gives whether it was clear. */
function setBit(bits: Uint8Array, { keyHash }: Row, start: number): boolean {
  const bit = wordAt(keyHash, start) >>> (32 - ADDRESS_BITS);
  const byte = bits[bit >> 3] ?? 0;
  bits[bit >> 3] = byte | (1 << (bit & 7));
  return bits[bit >> 3] !== byte;
}

/**
 * Remembers the keys that this process has stored, in a Bloom filter. While it has stored every row of the dataset,
 * as in a first load, a key that the filter does not know needs no look-up. The first false alarm comes after about half
 * a million keys.
 */
export function createKeyFilter() {
  let bits: Uint8Array | undefined;
  let knownUpTo = 0;
  return {
    /** Those of the rows whose key may be stored, or that share it with a row before them. Remembers them all. */
    mayShareKey(rows: readonly Row[], lastVersionId: number): readonly Row[] {
      if (lastVersionId !== knownUpTo) return rows;
      bits ??= new Uint8Array(2 ** ADDRESS_BITS / 8);
      const seen = bits;
      return rows.filter((row) => {
        let isNew = false;
        for (let start = 0; start < 24; start += 8) isNew = setBit(seen, row, start) || isNew;
        return !isNew;
      });
    },
    /** To be called once the rows that `mayShareKey` was given are committed. */
    committed(lastIdBefore: number, added: number): void {
      if (lastIdBefore === knownUpTo) knownUpTo += added;
    },
  };
}

export type KeyFilter = ReturnType<typeof createKeyFilter>;
