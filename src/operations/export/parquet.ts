import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import type { Members } from './json-members.js';
import { type ParquetColumn, surveyOfTypes } from './parquet-columns.js';
import { writeSurveyed } from './survey.js';
import { valuesUnder, type Writer } from './table.js';

/** A row group is held in memory until it is written. It ends at this many characters, each cell counted as 16 more. */
const GROUP_SIZE = 8_000_000;

export const writeParquet: Writer = (table, startOver) =>
  writeSurveyed(table, surveyOfTypes(table), writeParquetFile, startOver);

export async function* writeParquetFile(
  columns: readonly ParquetColumn[],
  batches: AsyncIterable<readonly Members[]>,
  kvMetadata?: { key: string; value: string }[],
): AsyncGenerator<Uint8Array> {
  const bytes = new ByteWriter();
  const file = new ParquetWriter({
    writer: bytes,
    schema: [{ name: 'root', num_children: columns.length }, ...columns.map(({ element }) => element)],
    ...(kvMetadata && { kvMetadata }),
    createdBy: 'backfill',
  });
  const takeBytes = (): Uint8Array => {
    const written = new Uint8Array(bytes.getBuffer());
    bytes.index = 0;
    return written;
  };
  const newGroup = () =>
    columns.map(({ element, convert }) => ({
      name: element.name,
      statistics: element.type !== 'BYTE_ARRAY',
      convert,
      data: [] as unknown[],
    }));
  let group = newGroup();
  let size = 0;
  const valuesOf = valuesUnder(columns.map(({ field }) => field));
  const writeGroup = () => file.write({ columnData: group, rowGroupSize: GROUP_SIZE });

  for await (const batch of batches) {
    for (const record of batch) {
      const values = valuesOf(record);
      group.forEach(({ convert, data }, index) => {
        const json = values[index] ?? 'null';
        data.push(json === 'null' ? null : convert(json));
        size += json.length + 16;
      });
    }
    if (size < GROUP_SIZE) continue;
    await writeGroup();
    group = newGroup();
    size = 0;
    yield takeBytes();
  }
  await writeGroup();
  await file.finish();
  yield takeBytes();
}
