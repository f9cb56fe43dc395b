import { type BodyFormat, noAnswer } from './document.js';
import { tableOf } from './table.js';

/** The mark is followed by binary data, which tells it from a text that starts with these letters. */
const isMarked = (bytes: Buffer) =>
  bytes.toString('latin1', 0, 4) === 'PAR1' && bytes.subarray(4, 64).some((byte) => byte < 9);

export const parquet: BodyFormat = {
  label: /parquet$/,
  isOftenMislabelled: true,
  binary: {
    isMarked,
    async open(bytes, limit, quote) {
      const { readParquet } = await import('./parquet-rows.js');
      const rows = await readParquet(bytes, limit, quote);
      return () => tableOf('parquet', '', rows);
    },
  },
  decode(text, { quote }) {
    throw noAnswer(`the answer is no Parquet file: ${quote(text)}`);
  },
};
