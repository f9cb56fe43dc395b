// The lines of a dump: a header, each table's heading and rows, and the count of those rows.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { type TableBatch, UnfitRows } from '../../store/transfer/dumped-tables.js';

/** The version of the dump format. Raise it when older releases could not read the lines or the seal. */
export const FORMAT = 1;
/** The start of a dump in every version of the format. It captures the version. */
export const SIGNATURE = /^\{"backfill_dump":(\d+)[,}]/;
/** How many characters of rows go to the database at once. */
const BATCH_SIZE = 1_000_000;

const header = z.object({ schema: z.int().positive(), dataset: z.string(), created_at: z.string() });
const heading = z.strictObject({ table: z.string(), columns: z.array(z.string()) });
const ending = z.strictObject({ rows: z.record(z.string(), z.int()) });

export type DumpHeader = z.infer<typeof header>;
/** Rows by table. */
export type RowCounts = Map<string, number>;

/** Encodes batches of rows as lines, and counts the rows in `counts`. */
export async function* encodeDump(about: DumpHeader, batches: AsyncIterable<TableBatch>, counts: RowCounts) {
  yield `${JSON.stringify({ backfill_dump: FORMAT, ...about })}\n`;
  for await (const { table, columns, rows } of batches) {
    if (!counts.has(table)) yield `${JSON.stringify({ table, columns })}\n`;
    counts.set(table, (counts.get(table) ?? 0) + rows.length);
    if (rows.length > 0) yield `${rows.join('\n')}\n`;
  }
  yield `${JSON.stringify({ rows: Object.fromEntries(counts) })}\n`;
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

export const decodeHeader = (line: string): DumpHeader | undefined => header.safeParse(parseLine(line)).data;

const isRow = (value: unknown, width: number) =>
  Array.isArray(value) && value.length === width && value.every((cell) => cell === null || typeof cell === 'string');

/** Decodes lines into batches of rows, and counts the rows in `counts`. Throws if any row is missing. */
export async function* decodeDump(
  chunks: AsyncIterable<readonly string[]>,
  counts: RowCounts,
): AsyncGenerator<TableBatch> {
  let table: z.infer<typeof heading> | undefined;
  let expected: Record<string, number> | undefined;
  let rows: string[] = [];
  let [size, number] = [0, 0];

  function* flush(): Generator<TableBatch> {
    if (!table) return;
    counts.set(table.table, (counts.get(table.table) ?? 0) + rows.length);
    yield { ...table, rows };
    [rows, size] = [[], 0];
  }

  for await (const lines of chunks) {
    for (const line of lines) {
      if (++number === 1) continue;
      const value = parseLine(line);
      if (table && isRow(value, table.columns.length)) {
        if (size >= BATCH_SIZE) yield* flush();
        rows.push(line);
        size += line.length;
        continue;
      }
      if (expected) throw new UnfitRows(`line ${number} comes after its end`);
      yield* flush();
      table = heading.safeParse(value).data;
      expected = ending.safeParse(value).data?.rows;
      if (!table && !expected) throw new UnfitRows(`line ${number} cannot be read`);
    }
  }
  if (!isDeepStrictEqual(expected, Object.fromEntries(counts))) throw new UnfitRows('its rows are not those it counts');
}
