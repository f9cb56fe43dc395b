import { stringify } from 'csv-stringify/sync';
import { unquote } from './json-members.js';
import { surveyColumns, type Table, valuesUnder } from './table.js';

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
/** Sources that speak CSV or HTML give their numbers as text, and a lone dash for "none". */
const INERT = /^[+-](?:\d[\d.,]*(?:e[+-]?\d+)?|\.\d+)?$/i;

const asText = (text: string): string => (FORMULA.test(text) && !INERT.test(text) ? `'${text}` : text);

function cellOf(json: string): string {
  if (json === 'null') return '';
  return json.startsWith('"') ? asText(unquote(json)) : json;
}

// A reader takes a bare carriage return for the end of a row, whichever line end the file has.
const csvOf = (rows: string[][]): string => stringify(rows, { quoted_match: '\r' });

export async function* writeCsv(table: Table): AsyncGenerator<string> {
  const names = (await surveyColumns(table)).map(({ name }) => name);
  const valuesOf = valuesUnder(names);
  yield csvOf([names.map(asText)]);
  for await (const batch of table.batches()) {
    yield csvOf(batch.map((record) => valuesOf(record).map(cellOf)));
  }
}
