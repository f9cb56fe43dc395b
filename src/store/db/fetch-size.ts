/** How many rows the first fetch from a cursor takes, before their size is known. */
export const FIRST_FETCH = 50;
const MOST_GROWTH = 8;

interface Amount {
  readonly rows: number;
  readonly characters: number;
}

/** How many rows to fetch after the batch `last`, so that large records come in smaller batches. */
export const nextFetch = (last: Amount, most: Amount): number =>
  Math.min(Math.ceil((most.characters * last.rows) / last.characters), most.rows, last.rows * MOST_GROWTH);
