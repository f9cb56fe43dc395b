import { writeCsv } from './csv.js';
import type { ExportFormat } from './format.js';
import { writeJsonArray, writeJsonLines } from './jsonl.js';
import { writeParquet } from './parquet.js';
import type { Writer } from './table.js';
import { writeXlsx } from './xlsx.js';

export const WRITERS: Record<ExportFormat, Writer> = {
  csv: writeCsv,
  json: writeJsonArray,
  jsonl: writeJsonLines,
  parquet: writeParquet,
  xlsx: writeXlsx,
};
