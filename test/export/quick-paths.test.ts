// Each shortcut of the export, against the plain way to the same result.
import Big from 'big.js';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeCsv } from '../../src/operations/export/csv.js';
import { sizeOfNumber, unscaled } from '../../src/operations/export/decimals.js';
import { createSplitter } from '../../src/operations/export/json-members.js';
import { createQuickSplitter } from '../../src/operations/export/quick-splitter.js';
import { writeTable } from '../../src/operations/export/writers.js';

const SEEDED = { seed: 17, numRuns: 300 };
const text = fc.string({ unit: fc.constantFrom(...'a1_"\\,:{}[].*(| \n\r\t\0é😀\u2028', '\ud800'), maxLength: 4 });
const space = fc.constantFrom('', '', '', ' ', '\t', '\r\n  ');
const scalar = fc.oneof(
  text.map((each) => JSON.stringify(each)),
  fc.constantFrom('null', 'true', '-0', '1.50E+3', '9007199254740993', '"\\u0041\\/"'),
);
const value = fc.oneof(
  { weight: 9, arbitrary: scalar },
  { weight: 1, arbitrary: fc.jsonValue({ maxDepth: 2 }).map((each) => JSON.stringify(each, null, 1)) },
);

const objectWith = (names) =>
  fc
    .tuple(...names.map(() => fc.tuple(value, space, space, space, space)))
    .map((all) => `{${all.map(([json, a, b, c, d], at) => `${a}${JSON.stringify(names[at])}${b}:${c}${json}${d}`)}}`);

const tableOf = (names, batches) => ({
  leading: names.map((name) => ({ name })),
  trailing: [],
  layouts: () => [],
  batches,
});

test('the quick splitter gives the members that the plain one gives', () => {
  const records = fc.array(fc.array(text, { maxLength: 4 }), { minLength: 1, maxLength: 2 }).chain((layouts) => {
    const object = fc.oneof(...layouts.map(objectWith));
    const withDetail = { weight: 1, arbitrary: fc.tuple(object, object) };
    return fc.array(fc.oneof({ weight: 9, arbitrary: fc.tuple(object) }, withDetail), { minLength: 6 });
  });
  fc.assert(
    fc.property(records, (all) => {
      const [quick, plain] = [createQuickSplitter(1), createSplitter()];
      expect(all.map((objects) => quick(objects))).toEqual(all.map((objects) => plain(objects)));
    }),
    SEEDED,
  );
});

test('CSV is quoted as csv-stringify quotes it', async () => {
  const cell = text.filter((each) => !/^[\t\r]/.test(each));
  await fc.assert(
    fc.asyncProperty(fc.tuple(cell, cell, cell), value, async (cells, json) => {
      const names = [`a${cells[0]}`, 'b', 'c', 'd'];
      const values = [...cells.map((each) => JSON.stringify(each)), `[${json}]`];
      let written = '';
      for await (const chunk of writeCsv(tableOf(names, () => [[{ names, values }]]))) written += chunk;
      expect(written).toBe(stringify([names, [...cells, `[${json}]`]], { quoted_match: '\r' }));
    }),
    SEEDED,
  );
});

test('a whole number is measured and scaled as any other number is', () => {
  fc.assert(
    fc.property(fc.bigInt(), fc.nat(20), (number, scale) => {
      expect(sizeOfNumber(`${number}`)).toEqual(sizeOfNumber(`${number}e0`));
      expect(unscaled(`${number}`, scale)).toBe(BigInt(Big(`${number}e${scale}`).toFixed()));
    }),
    SEEDED,
  );
});

test.each([1, 3])(
  'chunks are written one at a time, and a failure of write %i of 3 ends the export',
  async (failing) => {
    const batches = () => ['1', '2', '3'].map((json) => [{ names: ['a'], values: [json] }]);
    const events = [];
    const write = async (chunk) => {
      events.push('start');
      await new Promise(setImmediate);
      events.push('end');
      if (chunk.includes(failing)) throw new Error('full');
    };
    await expect(writeTable(tableOf(['a'], batches), 'jsonl', write)).rejects.toThrow('full');
    expect(events).toEqual(Array(failing).fill(['start', 'end']).flat());
  },
);
