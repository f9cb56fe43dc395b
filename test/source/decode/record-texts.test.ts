import fc from 'fast-check';
import { expect, test } from 'vitest';
import { valueAt } from '../../../src/records/path.js';
import { storableJson, stringifyJson } from '../../../src/records/write-json.js';
import { decodeJson, readJson, recordsIn } from '../../../src/source/decode/json.js';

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

test('a path with a dot in a name leads where it always does', () => {
  const [record] = recordsOf(`{"a":{"b":[${PLAIN}]},"a.b":[7]}`, 'a.b');
  expect(record.raw()).toBe(7);
});

test('records that stay text read as parsed ones do, and a faulty answer fails alike', () => {
  const scalar = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'a"\\{}[],:\n\0é\ud800') }).map((text) => JSON.stringify(text)),
    fc.stringMatching(/^-?(0|[1-9]\d{0,9})(\.0{0,7}\d{1,9})?(e-?\d)?$/),
    fc.constantFrom('true', 'false', 'null', '"x"', '""', '[]', '[{"a":1}]', '{"a":1}', '12345678901234567890'),
    fc.constantFrom('1', '"y"', '2.5', '-3', '"[{"', '01.5', '"\t"'),
  );
  const name = fc.constantFrom('f0', 'f0', 'f1', '7', '__proto__', 'a.(b', String.raw`\"`);
  const record = fc
    .array(fc.tuple(name, scalar), { maxLength: 2 })
    .map((members) => `{${members.map(([each, value]) => `"${each}":${value}`)}}`);
  const list = fc
    .tuple(
      fc.array(fc.oneof({ arbitrary: record, weight: 19 }, scalar), { maxLength: 4 }),
      fc.constantFrom(',', ' ,\n'),
    )
    .map(([all, comma]) => `[${all.join(comma)}]`);
  const answer = fc
    .tuple(list, fc.oneof(scalar, list), fc.nat(4))
    .map(([a, b, form]) => [`{"a":${a},"b":${b}}`, `{"b":${b},"a":${a}}`, `{"a":{"f0":${a}}}`, a, `[${a},${b}]`][form]);
  const damage = fc.option(fc.nat(60), { freq: 2 });
  const outcome = (read) => {
    try {
      return read();
    } catch (error) {
      return error.message;
    }
  };
  let kept = 0;
  fc.assert(
    fc.property(answer, damage, fc.constantFrom('a', 'a', 'b', 'a.0', 'a.f0', '.'), (whole, lost, path) => {
      const text = lost === null ? whole : whole.slice(0, lost) + whole.slice(lost + 1);
      const shown = (records, value) => stringifyJson([records?.map((each) => [each.fields(), each.at('f0')]), value]);
      const plainly = outcome(() => {
        const root = readJson(text, 'the answer', String);
        return shown(recordsIn(root, path), valueAt(root, path));
      });
      const quickly = outcome(() => {
        const document = decodeJson(text, { quote: String });
        for (const entry of document.records(path)?.filter(({ rawText }) => rawText) ?? []) {
          expect(storableJson(entry.raw())).toBe(storableJson(JSON.parse(entry.rawText)));
          kept++;
        }
        return shown(document.records(path), document.at(path));
      });
      expect(quickly).toBe(plainly);
    }),
    { seed: 8, numRuns: 4000 },
  );
  expect(kept).toBeGreaterThan(50);
});
