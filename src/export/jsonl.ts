import { type Members, objectText } from './json-members.js';
import type { Table } from './table.js';

export const jsonLines = (records: readonly Members[]): string =>
  records.map((record) => `${objectText(record)}\n`).join('');

export async function* writeJsonLines(table: Table): AsyncGenerator<string> {
  for await (const batch of table.batches()) yield jsonLines(batch);
}
