import { type Compressors, type FileMetaData, parquetMetadata, parquetReadObjects, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { messageOf } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import type { Fields } from '../../records/value.js';
import { noAnswer, type Quote } from './document.js';
import { converterOf, PARSERS, withoutDecimals } from './parquet-values.js';
import { BYTES_PER_CELL, unpacksTooLarge } from './unpack.js';

/** Counts bytes against a limit, and throws once they pass it. */
function createCounter(limit: number): (bytes: number) => void {
  let counted = 0;
  return (bytes) => {
    counted += bytes;
    if (counted > limit) throw unpacksTooLarge(limit);
  };
}

/** Refuses a file by the sizes that it declares, before anything is unpacked. */
function checkSize({ row_groups }: FileMetaData, limit: number): void {
  const [countBytes, countCells] = [createCounter(limit), createCounter(limit)];
  for (const { columns, num_rows } of row_groups) {
    for (const { meta_data } of columns) {
      countBytes(Number(meta_data?.total_uncompressed_size ?? 0));
      countCells(Math.max(Number(meta_data?.num_values ?? 0), Number(num_rows)) * BYTES_PER_CELL);
    }
  }
}

/** The codecs, counting each page, since a page may be larger than the file declares. */
function countingCodecs(limit: number): Compressors {
  const count = createCounter(limit);
  return Object.fromEntries(
    Object.entries(compressors).map(([codec, unpack]) => [
      codec,
      (input: Uint8Array, length: number) => {
        count(length);
        return unpack(input, length);
      },
    ]),
  );
}

export async function readParquet(bytes: Buffer, limit: number, quote: Quote): Promise<Fields[]> {
  try {
    const file = new Uint8Array(bytes).buffer;
    const metadata = parquetMetadata(file);
    checkSize(metadata, limit);
    const rows = await parquetReadObjects({
      file,
      metadata: { ...metadata, schema: metadata.schema.map(withoutDecimals) },
      compressors: countingCodecs(limit),
      parsers: PARSERS,
      utf8: false,
    });
    if (rows.length !== Number(metadata.num_rows))
      throw new Error(`it has ${rows.length} of ${metadata.num_rows} rows`);
    // A dictionary repeats a long text at almost no cost, so texts are counted as they are used.
    const convert = converterOf(parquetSchema(metadata), createCounter(limit));
    return rows.map((row) => convert(row) as Fields);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw noAnswer(`the Parquet file is damaged or cut off: ${quote(messageOf(error))}`);
  }
}
