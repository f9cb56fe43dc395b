import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../../src/records/parse-json.js';
import { storableJson } from '../../../src/records/write-json.js';
import { decodeJson, recordsIn } from '../../../src/source/decode/json.js';

const recordsOf = (text, path) => decodeJson(text, { quote: String }).records(path);
const textsOf = (text, path) => recordsOf(text, path).map(({ rawText }) => rawText);

const PLAIN = String.raw`{"id":-12,"name":"é \"}],{\\","share":0.25,"sold":true,"note":null,"more":"to fill the answer"}`;

test('plainly spelled records keep the text they came in', () => {
  expect(textsOf(`[${PLAIN},\n{"id":2}]`)).toEqual([PLAIN, '{"id":2}']);
  expect(textsOf(`{"tags":["a"],"page":{"of":1},"a":{"b":[${PLAIN}]}}`, 'a.b')).toEqual([PLAIN]);
});

test.each([
  '{"id": 1}',
  '{"id":1.0}',
  '{"id":-0}',
  '{"id":0e999999}',
  '{"id":0.0000001}',
  '{"id":12345678901234567890}',
  String.raw`{"id":"\u0000"}`,
  '{"id":"\ud800"}',
  '{"id":[{"a":1}]}',
])('%j is written again, and its neighbours are not', (odd) => {
  expect(textsOf(`[${PLAIN},${odd},${PLAIN}]`)).toEqual([PLAIN, undefined, PLAIN]);
});

test.each([
  ['another list', `{"other":[${PLAIN}],"data":[{"id":1}]}`, 'data'],
  ['a list that a later one replaces', `{"data":[${PLAIN}],"data":[{"id":1}]}`, 'data'],
  ['a list beside one object', `{"other":[${PLAIN}],"data":{"id":1}}`, 'data'],
  ['a list beside rows that are lists', `{"other":[${PLAIN}],"data":[[1]]}`, 'data'],
])('no record takes a text from %s', (_, text, path) => {
  expect(textsOf(text, path)).toEqual([undefined]);
});

test('a kept text is what writing the record would give', () => {
  const scalar = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'a"\\{}[],:\n\0é\ud800') }).map((text) => JSON.stringify(text)),
    fc.stringMatching(/^-?(0|[1-9]\d{0,9})(\.0{0,7}\d{1,9})?(e-?\d)?$/),
    fc.constantFrom('true', 'null', '[]', '[{"a":1}]', '{"a":1}'),
  );
  const record = fc
    .array(scalar, { maxLength: 3 })
    .map((values) => `{${values.map((each, at) => `"f${at}":${each}`)}}`);
  const list = fc.array(fc.oneof({ arbitrary: record, weight: 9 }, scalar), { maxLength: 4 }).map((all) => `[${all}]`);
  let kept = 0;
  fc.assert(
    fc.property(list, fc.oneof(scalar, list), fc.constantFrom('a', 'b', 'a.0', 'a.f0'), (a, b, path) => {
      const text = `{"a":${a},"b":${b}}`;
      const records = recordsOf(text, path);
      expect(records?.map((each) => each.raw())).toEqual(recordsIn(parseJson(text), path)?.map((each) => each.raw()));
      for (const entry of records?.filter(({ rawText }) => rawText) ?? []) {
        expect(entry.rawText).toBe(storableJson(entry.raw()));
        kept++;
      }
    }),
    { seed: 8, numRuns: 5000 },
  );
  expect(kept).toBeGreaterThan(20);
});
