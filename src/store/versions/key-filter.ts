import { wordAt } from '../../core/hash-index.js';
import type { Row } from '../../core/row.js';

/** The filter has 2 to the power of this many blocks of 512 bits, which is 16 MB. */
const ADDRESS_BITS = 18;
const BLOCK_BYTES = 64;

/** Sets nine bits that the key chooses in one block, and gives whether any was clear. One block is one read of memory. */
function addKey(bits: Uint8Array, { keyHash }: Row): boolean {
  const block = BLOCK_BYTES * (wordAt(keyHash, 0) >>> (32 - ADDRESS_BITS));
  let gained = 0;
  for (let start = 8; start < keyHash.length; start += 8) {
    for (let word = wordAt(keyHash, start), left = 3; left > 0; word >>>= 9, left--) {
      const at = block + ((word >>> 3) & (BLOCK_BYTES - 1));
      const byte = bits[at] as number;
      gained |= ~byte & (1 << (word & 7));
      bits[at] = byte | (1 << (word & 7));
    }
  }
  return gained !== 0;
}

/**
 * Remembers the keys that this process has stored, in a blocked Bloom filter. While it has stored every row of the
 * dataset, as in a first load, a key that the filter does not know needs no look-up. The first false alarm comes after
 * about two million keys.
 */
export function createKeyFilter() {
  let bits: Uint8Array | undefined;
  let knownUpTo = 0;
  return {
    /** Those of the rows whose key may be stored, or that share it with a row before them. Remembers them all. */
    mayShareKey(rows: readonly Row[], lastVersionId: number): readonly Row[] {
      if (lastVersionId !== knownUpTo) return rows;
      bits ??= new Uint8Array(BLOCK_BYTES * 2 ** ADDRESS_BITS);
      const seen = bits;
      return rows.filter((row) => !addKey(seen, row));
    },
    /** To be called once the rows that `mayShareKey` was given are committed. */
    committed(lastIdBefore: number, added: number): void {
      if (lastIdBefore === knownUpTo) knownUpTo += added;
    },
  };
}

export type KeyFilter = ReturnType<typeof createKeyFilter>;
