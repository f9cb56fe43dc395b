import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { writeWhole } from '../../src/operations/export/output-file.js';
import { writeTable } from '../../src/operations/export/writers.js';

function tableOf(batches) {
  const table = {
    leading: [{ name: 'n', type: 'number' }],
    trailing: [],
    reads: 0,
    layouts: () => batches.flat().map(({ names }) => names),
    async *batches() {
      table.reads++;
      yield* batches;
    },
  };
  return table;
}

async function written(table, format, canStartOver) {
  const chunks = [];
  const write = async (chunk) => {
    await new Promise(setImmediate);
    chunks.push(Buffer.from(chunk));
  };
  await writeTable(table, format, write, canStartOver ? async () => void chunks.splice(0) : undefined);
  return Buffer.concat(chunks).toString('hex');
}

const USUAL = { names: ['n', 'a'], values: ['1', '2'] };
const usual = (count) => Array(count).fill([USUAL]);

test.each(['csv', 'parquet'])('%s under guessed columns is the same as after a survey', async (format) => {
  const unusual = fc.record({
    names: fc.constantFrom(['n', 'a'], ['n', 'b'], ['n', 'c']),
    values: fc.tuple(fc.constantFrom('1', '0.25', '1e30', '1e50', 'null'), fc.constantFrom('3', '"x"', 'true', 'null')),
  });
  const record = fc.oneof({ weight: 19, arbitrary: fc.constant(USUAL) }, { weight: 1, arbitrary: unusual });
  const batches = fc.array(fc.array(record, { minLength: 1, maxLength: 2 }), { maxLength: 30, size: 'max' });
  await fc.assert(
    fc.asyncProperty(batches, async (all) => {
      expect(await written(tableOf(all), format, true)).toBe(await written(tableOf(all), format, false));
    }),
    { seed: 17, numRuns: 100 },
  );
});

test('a table is read once, unless a late record has a new column', async () => {
  const [even, late] = [tableOf(usual(30)), tableOf([...usual(30), [{ names: ['n', 'b'], values: ['1', '2'] }]])];
  for (const table of [even, late]) await written(table, 'csv', true);
  expect([even.reads, late.reads]).toEqual([1, 2]);
});

test('a file that starts over has only what came afterwards, and keeps its mode', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const file = join(directory, 'all.csv');
  writeFileSync(file, 'old', { mode: 0o440 });
  const { mode } = statSync(file);
  await writeWhole(file, async (write, startOver) => {
    await write('a long first try');
    await startOver();
    await write('second');
  });
  expect([readFileSync(file, 'utf8'), statSync(file).mode, readdirSync(directory)]).toEqual([
    'second',
    mode,
    ['all.csv'],
  ]);
});
