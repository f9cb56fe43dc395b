import { objectText } from './json-members.js';
import type { Table } from './table.js';

export async function* writeJsonLines(table: Table): AsyncGenerator<string> {
  for await (const batch of table.batches()) yield `${batch.map(objectText).join('\n')}\n`;
}
