import { expect, test } from 'vitest';
import { entryOfRaw } from '../../src/records/row-maker.js';
import { stringifyJson } from '../../src/records/write-json.js';
import { transformEntries } from '../../src/source/transform-entries.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';

async function through(transform, raw) {
  const dataset = datasetOf(configOf(sourceAt('http://127.0.0.1', { transform })));
  const [entries] = await transformEntries({ dataset, config: dataset.sources[0] }, [entryOfRaw(raw)]);
  return entries;
}

test('a long number is not rounded, and values from outside the record stay', async () => {
  const [entry] = await through(({ n }) => ({ id: n, text: `${n}` }), '{"n":9007199254740993,"$.unit":"kg"}');
  expect(stringifyJson(entry.raw())).toBe('{"id":9007199254740993,"text":"9007199254740993","$.unit":"kg"}');
});

test('selectors still read an element, beside the fields that were added', async () => {
  const raw = JSON.stringify({ '#html': '<li><b>5</b> kg</li>', base: 'http://127.0.0.1/' });
  const [entry] = await through((record) => ({ ...record, unit: record.text.split(' ')[1] }), raw);
  expect([entry.at('b'), entry.at('unit')]).toEqual(['5', 'kg']);
});

test('a value that JSON would lose is refused', async () => {
  await expect(through(() => ({ tags: new Set() }), '{}')).rejects.toThrow('only what JSON can hold');
});
