import { extname } from 'node:path';
import { UsageError } from '../../core/errors.js';

export type ExportFormat = 'csv' | 'json' | 'jsonl' | 'parquet' | 'xlsx';

const BY_EXTENSION = new Map<string, ExportFormat>([
  ['csv', 'csv'],
  ['json', 'json'],
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['jsonlines', 'jsonl'],
  ['parquet', 'parquet'],
  ['parq', 'parquet'],
  ['pq', 'parquet'],
  ['xlsx', 'xlsx'],
]);

/** Programs expect a certain format under these extensions, and it is none of ours. */
const NOT_WRITTEN = [
  'xls xlsm xlsb ods fods numbers', // spreadsheets
  'db db3 duckdb ddb sqlite sqlite3 mdb accdb dbf sql dump', // databases
  'gz gzip tgz bz2 xz lz4 lzma zst zstd br snappy zip 7z rar tar', // compressed
  'arrow arrows feather ipc orc avro h5 hdf5 nc npy npz bson cbor msgpack', // binary data
  'dta sav sas7bdat xpt rds rda rdata mat pkl pickle', // statistics programs
  'tsv tab psv xml yaml yml toml geojson gpkg shp kml', // other text and maps
  'html htm md pdf doc docx odt rtf', // documents
].flatMap((group) => group.split(' '));

/**
 * Chooses the format from `--format` and the file's extension. An unsupported or contradicting extension is refused.
 */
export function formatOf(
  { format, out }: { readonly format?: ExportFormat | undefined; readonly out?: string | undefined },
  otherwise: ExportFormat = 'csv',
): ExportFormat {
  const extension = extname(out ?? '')
    .slice(1)
    .toLowerCase();
  if (NOT_WRITTEN.includes(extension)) {
    throw new UsageError(
      `--out ${out}: export writes no .${extension} files. End the name in .csv, .json, .jsonl, .parquet or .xlsx.`,
    );
  }
  const promised = BY_EXTENSION.get(extension);
  if (format && promised && format !== promised) {
    throw new UsageError(
      `--out ${out} and --format ${format} contradict each other. End the name in .${format}, or leave --format out.`,
    );
  }
  return format ?? promised ?? otherwise;
}
