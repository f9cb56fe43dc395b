import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canonicalDecimal } from '../../src/records/decimal.js';
import { parseJson } from '../../src/records/parse-json.js';
import { itemsAt, readPath, valueAt } from '../../src/records/path.js';
import { canonicalText } from '../../src/records/text.js';
import { stringifyJson } from '../../src/records/write-json.js';

const SEEDED = { seed: 2, numRuns: 400 };

describe('numbers', () => {
  test.each([
    ['6,29,221', '629221'],
    ["+629'221.00", '629221'],
    ['6.29221E5', '629221'],
    ['−.50', '-0.5'],
    ['-0.0', '0'],
    ['007', '7'],
    ['1e-3', '0.001'],
    ['0e999999', '0'],
  ])('%s is %s', (text, expected) => expect(canonicalDecimal(text)).toBe(expected));

  test.each(['1,5', '0,500', '1,2345', '1,234 567', '1.2.3', '', '.', '-', '0x10', 'NaN', '1e999999', '1e-16384'])(
    '"%s" is none',
    (text) => expect(canonicalDecimal(text)).toBeNull(),
  );

  test('with a decimal comma, a point groups', () => {
    expect(['1.234,50', '1 234,5', '1.5'].map((text) => canonicalDecimal(text, ','))).toEqual([
      '1234.5',
      '1234.5',
      null,
    ]);
  });

  test('every spelling of a decimal of any length is one text, and no digit is lost', () => {
    const units = fc.bigInt({ min: 1n, max: 10n ** 60n });
    fc.assert(
      fc.property(units, fc.nat(40), (digits, scale) => {
        const fraction = String(digits % 10n ** BigInt(scale)).padStart(scale, '0');
        const grouped = `${(digits / 10n ** BigInt(scale)).toLocaleString('en-IN')}.${fraction}00`;
        const canonical = canonicalDecimal(`${digits}e-${scale}`);
        expect(canonicalDecimal(grouped)).toBe(canonical);
        expect(canonicalDecimal(canonical)).toBe(canonical);
        const [whole, rest = ''] = canonical.split('.');
        expect(BigInt(whole + rest.padEnd(scale, '0'))).toBe(digits);
      }),
      SEEDED,
    );
  });
});

test('canonical text is stable, and the same for any normal form and padding', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), (text) => {
      const canonical = canonicalText(text);
      expect(canonicalText(canonical)).toBe(canonical);
      expect(canonicalText(`\t ${text.normalize('NFD').replaceAll(' ', '\u00a0\n')} `)).toBe(canonical);
    }),
    SEEDED,
  );
});

describe('JSON', () => {
  test('numbers that a double would round come back as they were', () => {
    const text = '{"__proto__":[9007199254740993,-0.10000000000000001,1e999999,1E-400],"a":"\\"1"}';
    expect(stringifyJson(parseJson(text))).toBe(text);
  });

  test('all other JSON reads as JSON.parse reads it, by either parser', () => {
    fc.assert(
      fc.property(fc.json(), (text) => {
        expect(stringifyJson(parseJson(`[${text},1e999]`))).toBe(`[${JSON.stringify(JSON.parse(text))},1e999]`);
        expect(parseJson(text)).toEqual(JSON.parse(text));
      }),
      SEEDED,
    );
  });

  test('brackets in a string are no nesting', () => {
    expect(parseJson(`"${'['.repeat(999)}"`)).toHaveLength(999);
    expect(() => parseJson('['.repeat(257))).toThrow(/nested/);
  });
});

describe('paths', () => {
  const root = {
    'a.b': { c: 1 },
    'price [USD]': 2,
    one: { k: 'x', v: 3 },
    list: [
      { k: 'x.y', v: [4, 5] },
      { k: 'z', v: [6] },
      { k: 'z', v: [7] },
    ],
  };

  test.each([
    ['a.b.c', 1],
    ['price [USD]', 2],
    ['one.0.v', 3],
    ['one[k=x].v', 3],
    ['list[k=x.y].v.-1', 5],
    ['list[k=z].v.0', 6],
    ['list.*.v.0', [4, 6, 7]],
    ['one.*.v', [3]],
    ['list.9', undefined],
    ['one.constructor', undefined],
    ['list.length', undefined],
  ])('%s', (path, expected) => expect(valueAt(root, path)).toEqual(expected));

  test('as a list of records, a filter keeps every match', () => {
    expect(itemsAt(root, 'list[k=z].v')).toEqual([6, 7]);
  });

  test('a pattern takes its first group', () => {
    expect(readPath({ path: 'x', pattern: '(\\d+) jobs' }, () => 'about 40 jobs')).toBe('40');
  });
});
