import { type Members, unquote } from './json-members.js';
import { surveyOfNames, writeSurveyed } from './survey.js';
import { type TableColumn, valuesUnder, type Writer } from './table.js';

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
/** Signed numbers and a lone sign. They start like formulas but are harmless, so they are not escaped. */
const INERT = /^[+-](?:\d[\d.,]*(?:e[+-]?\d+)?|\.\d+)?$/i;

const asText = (text: string): string => (FORMULA.test(text) && !INERT.test(text) ? `'${text}` : text);

/** A JSON string that has nothing to decode, guard or quote, as most are. */
const ORDINARY = /^"\w[^,\\]*$/;

const quoted = (cell: string): string => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

function cellOf(json: string): string {
  if (ORDINARY.test(json)) return json.slice(1, -1);
  if (json === 'null') return '';
  return quoted(json.startsWith('"') ? asText(unquote(json)) : json);
}

function lineOf(values: readonly string[]): string {
  let line = '';
  for (let index = 0; index < values.length; index++) line += (index ? ',' : '') + cellOf(values[index] ?? 'null');
  return `${line}\n`;
}

async function* csvOf(columns: readonly TableColumn[], batches: AsyncIterable<readonly Members[]>) {
  const names = columns.map(({ name }) => name);
  const valuesOf = valuesUnder(names);
  yield `${names.map(asText).map(quoted).join()}\n`;
  for await (const batch of batches) {
    let text = '';
    for (const record of batch) text += lineOf(valuesOf(record));
    yield text;
  }
}

export const writeCsv: Writer = (table, startOver) => writeSurveyed(table, surveyOfNames(table), csvOf, startOver);
