import { objectText } from './json-members.js';
import type { Table } from './table.js';

export async function* writeJsonLines(table: Table): AsyncGenerator<string> {
  for await (const batch of table.batches()) yield `${batch.map(objectText).join('\n')}\n`;
}

/** One array, with a record on each line. */
export async function* writeJsonArray(table: Table): AsyncGenerator<string> {
  let before = '[\n';
  for await (const batch of table.batches()) {
    if (batch.length === 0) continue;
    yield before + batch.map(objectText).join(',\n');
    before = ',\n';
  }
  yield before === '[\n' ? '[]\n' : '\n]\n';
}
