import type { Row } from '../../core/row.js';

const HEX_DIGITS = 7;

/**
 * Remembers the keys that this process has stored, with one bit each. While it has stored every row of the dataset,
 * as in a first load, a key whose bit is clear needs no look-up.
 */
export function createKeyFilter() {
  let bits: Uint8Array | undefined;
  let knownUpTo = 0;
  const bitOf = ({ keyHash }: Row) => Number.parseInt(keyHash.slice(0, HEX_DIGITS), 16) >> 1;
  return {
    /** Those of the rows whose key may be stored, or that share it with a row before them. Remembers them all. */
    mayShareKey(rows: readonly Row[], lastVersionId: number): readonly Row[] {
      if (lastVersionId !== knownUpTo) return rows;
      bits ??= new Uint8Array(16 ** HEX_DIGITS / 16);
      const seen = bits;
      return rows.filter((row) => {
        const bit = bitOf(row);
        const byte = seen[bit >> 3] ?? 0;
        seen[bit >> 3] = byte | (1 << (bit & 7));
        return seen[bit >> 3] === byte;
      });
    },
    /** To be called once the rows that `mayShareKey` was given are committed. */
    committed(lastIdBefore: number, added: number): void {
      if (lastIdBefore === knownUpTo) knownUpTo += added;
    },
  };
}

export type KeyFilter = ReturnType<typeof createKeyFilter>;
