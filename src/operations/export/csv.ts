import { stringify } from 'csv-stringify/sync';
import { unquote } from './json-members.js';
import { surveyColumns, type Table, valuesUnder } from './table.js';

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
/** Signed numbers and a lone sign. They start like formulas but are harmless, so they are not escaped. */
const INERT = /^[+-](?:\d[\d.,]*(?:e[+-]?\d+)?|\.\d+)?$/i;

const asText = (text: string): string => (FORMULA.test(text) && !INERT.test(text) ? `'${text}` : text);

function cellOf(json: string): string {
  if (json === 'null') return '';
  return json.startsWith('"') ? asText(unquote(json)) : json;
}

// Quotes cells with a carriage return, which CSV readers would take for the end of a row.
const csvOf = (rows: string[][]): string => stringify(rows, { quoted_match: '\r' });

export async function* writeCsv(table: Table): AsyncGenerator<string> {
  const names = (await surveyColumns(table)).map(({ name }) => name);
  const valuesOf = valuesUnder(names);
  yield csvOf([names.map(asText)]);
  for await (const batch of table.batches()) {
    yield csvOf(batch.map((record) => valuesOf(record).map(cellOf)));
  }
}
