import { type ResultBatch, text } from '../../index.js';
import type { CommandContext } from '../context.js';

const { counted, harmlessJson, objectText, plainText, table } = text;

export async function printResultJson(batches: AsyncIterable<ResultBatch>, context: CommandContext): Promise<void> {
  let before = '[';
  for await (const { columns, rows } of batches) {
    if (rows.length === 0) continue;
    const names = columns.map(({ name }) => name);
    const objects = rows.map((values) => objectText({ names, values }));
    await context.write(`${before}\n${harmlessJson(objects.join(',\n'))}`);
    before = ',';
  }
  await context.write(before === '[' ? '[]\n' : '\n]\n');
}

/** Each batch is aligned by itself, so that a long result is never all in memory. */
export async function printResultTable(batches: AsyncIterable<ResultBatch>, context: CommandContext): Promise<void> {
  let count = 0;
  for await (const { columns, rows } of batches) {
    const cells = rows.map((row) => row.map((json) => (json === 'null' ? '' : plainText(json))));
    const right = columns.flatMap(({ isNumber }, index) => (isNumber ? index : []));
    const lines = table([columns.map(({ name }) => name), ...cells], right).slice(count === 0 ? 0 : 1);
    await context.write(lines.map((line) => `${line}\n`).join(''));
    count += rows.length;
  }
  context.note(`(${counted(count, 'row')})`);
}
