import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createSplitter, objectText } from '../../src/operations/export/json-members.js';
import { sumOf } from '../../src/operations/verify/total-row.js';
import { numberOrDigits } from '../../src/records/decimal.js';

test('an object that is cut into members and joined again is the same, on one line', () => {
  const text = fc.string({ unit: fc.constantFrom('"', '\\', ',', ':', '{', '}', '[', ']', '\n', ' ', 'é') });
  const object = fc.dictionary(text, fc.oneof(text, fc.array(text), fc.dictionary(text, text), fc.jsonValue()));
  const split = createSplitter();
  fc.assert(
    fc.property(object, fc.constantFrom(0, 2), (value, indent) => {
      const members = split([JSON.stringify(value, null, indent)]);
      expect(objectText(members)).not.toContain('\n');
      expect(JSON.stringify(JSON.parse(objectText(members)))).toBe(JSON.stringify(value));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ['0.1', '0.2', '0.3'],
  ['-0.25', '0.05', '-0.2'],
  ['9007199254740993', '1e-3', '9007199254740993.001'],
  ['1.5', '-1.5', '0'],
])('%s + %s is exactly %s', (a, b, sum) => {
  expect(sumOf([a, b])).toBe(sum);
});

test('only a number that a double holds becomes one', () => {
  const numbers = ['0.1', '1e-7', '9007199254740991', '9007199254740993', '0.12345678901234567891', '1e21'];
  expect(numbers.map(numberOrDigits)).toEqual([
    0.1,
    1e-7,
    9007199254740991,
    '9007199254740993',
    '0.12345678901234567891',
    '1000000000000000000000',
  ]);
});
