import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { unpackTexts } from '../../src/core/packed-texts.js';
import { Audit } from '../../src/records/audit.js';
import { DataEntry } from '../../src/records/data-entry.js';
import { canonicalValue } from '../../src/records/field-value.js';
import { createRowMaker, recordOf } from '../../src/records/row-maker.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';

function setUp(config = {}, options = {}) {
  const dataset = datasetOf(configOf(sourceAt('http://127.0.0.1', options), config));
  const [source] = dataset.sources;
  const maker = createRowMaker(dataset, source, source.partitions[0]);
  const audit = new Audit(dataset, source);
  const row = (record) =>
    typeof record === 'string' ? maker.fromRaw(record, null) : maker.fromEntry(new DataEntry(record), audit);
  return { dataset, source, maker, audit, row };
}

describe('hashes', () => {
  test('the encoding is the one that databases already hold', () => {
    const { row } = setUp({
      key: ['name', 'id'],
      fields: { name: { type: 'text', case: 'upper' }, at: 'timestamp', ok: 'boolean', views: { volatile: true } },
    });
    const { keyHash, rowHash } = row(
      '{"name":" Zoe\\u0308 ","id":"1,200.50","day":"15-Jan-2026","at":"2026-01-15 09:30:00.1234+01:00","ok":"Yes",' +
        '"amount":"n/a","views":3,"none":null,"tags":{"b":[1.0,null],"a":" x"},"half":"\\ud83d","big":9007199254740993}',
    );
    const hash = (lines) =>
      createHash('sha256')
        .update(`${lines.join('\n')}\n`)
        .digest('hex')
        .slice(0, 32);
    expect(keyHash).toBe(hash(['"id"=1200.5', '"name"=ZOË']));
    expect(rowHash).toBe(
      hash([
        '"amount"?"n/a"',
        '"at"=2026-01-15T08:30:00.1234Z',
        '"big"=9007199254740993',
        '"day"=2026-01-15',
        '"half":"\\ud83d"',
        '"id"=1200.5',
        '"name"=ZOË',
        '"ok"=true',
        '"tags":{"a":"x","b":[1,null]}',
      ]),
    );
  });

  test('keys that only look alike stay apart', () => {
    const { row } = setUp({ key: ['a', 'b'], fields: { a: 'text', b: { type: 'number', decimal: ',' } } });
    const texts = [
      'null',
      '"null"',
      '"007"',
      '7',
      '"\\u0000"',
      '"\\ud83d"',
      '"\\ud83e"',
      '"\\ufffd"',
      '"x\\n\\"b\\"=1"',
      '"x"',
    ];
    const numbers = ['null', '1', '"1,5"', '"1.5"', '1e999999', '2e999999', '9007199254740993', '9007199254740992'];
    const keys = texts.flatMap((a) => numbers.map((b) => row(`{"a":${a},"b":${b}}`).keyHash));
    expect(new Set(keys).size).toBe(texts.length * numbers.length);
  });

  test('order, nulls and volatile fields change no hash, and any other change does', () => {
    const { row } = setUp({ fields: { views: { volatile: true } } });
    const names = fc.oneof(fc.string({ maxLength: 2 }), fc.constantFrom('__proto__', 'id', 'amount'));
    fc.assert(
      fc.property(
        fc.uniqueArray(fc.tuple(names, fc.jsonValue()), { minLength: 1, selector: ([name]) => name }),
        (pairs) => {
          const original = row(Object.fromEntries(pairs));
          const restyled = row(Object.fromEntries([['views', 9], ['nothing', null], ...pairs.toReversed()]));
          expect([restyled.keyHash, restyled.rowHash]).toEqual([original.keyHash, original.rowHash]);
          expect(row(original.raw)).toEqual(original);
          expect(row(Object.fromEntries([...pairs, [pairs[0][0], 'changed']])).rowHash).not.toBe(original.rowHash);
        },
      ),
      { seed: 3, numRuns: 300 },
    );
  });
});

test('what Postgres refuses is cleaned in the record and kept in raw', () => {
  const raw = '{"id":1e999999,"name":"a\\u0000\\ud83d","\\u0000":9007199254740993}';
  const made = setUp({ fields: { name: 'text' } }).row(raw);
  expect(made.raw).toBe(raw);
  expect(made.mapped).toBe('{"id":"1e999999","name":"a\ufffd\ufffd","\ufffd":9007199254740993}');
  expect(unpackTexts(made.typed)).toEqual([null, null, null, 'a\ufffd\ufffd']);
});

test("a date is its midnight in the source's zone", () => {
  const made = setUp({ published: 'day' }, { timezone: 'Asia/Kolkata' }).row({ id: 1, day: '2020-01-15' });
  expect([made.at, made.publishedAt]).toEqual(Array(2).fill(Date.parse('2020-01-14T18:30:00Z')));
});

describe('map', () => {
  const record = { ref: 1, old: '-', stats: { on: '2020-01-15' }, note: 'x' };
  const map = { id: 'ref', day: ['missing', 'old', 'stats.on'], amount: 'missing' };

  test('the first path with a value wins, and other fields go', () => {
    const made = setUp({ null_values: ['-'] }, { map }).row(record);
    expect(recordOf(made)).toEqual({ id: 1, day: '2020-01-15', amount: null });
    expect(JSON.parse(made.raw)).toEqual(record);
  });

  test('keep_unmapped keeps all but those that were renamed', () => {
    const made = setUp({ null_values: ['-'] }, { map, keep_unmapped: true }).row(record);
    expect(Object.keys(recordOf(made))).toEqual(['id', 'day', 'amount', 'old', 'stats', 'note']);
  });

  test('without one, a dotted field is a path', () => {
    expect(setUp({ time: 'stats.on', fields: { 'stats.on': 'date' } }).row(record).at).toBe(Date.parse('2020-01-15'));
  });
});

test('a partition fills its field, and counts only in the key', () => {
  const options = { url_template: 'http://127.0.0.1/{team}?a={from}&b={to}', partitions: { team: ['red'] } };
  const plain = setUp().row({ id: 1 });
  const made = setUp({}, options).row({ id: 1 });
  expect([recordOf(made).team, made.rowHash]).toEqual(['red', plain.rowHash]);
  expect(recordOf(setUp({}, options).row({ id: 1, team: 'own' })).team).toBe('own');
  expect(setUp({ key: ['id', 'team'], fields: { team: 'text' } }, options).row({ id: 1 }).keyHash).not.toBe(
    plain.keyHash,
  );
});

test('detail fields are typed, change no hash, and survive being made again', () => {
  const { maker, row } = setUp();
  const listed = row({ id: 1, name: 'listed' });
  const detailed = maker.withDetail(listed, { amount: '1,000', name: null });
  expect(unpackTexts(detailed.typed)).toEqual(['1', null, '1000']);
  expect(detailed).toMatchObject({ rowHash: listed.rowHash, detail: '{"amount":"1,000"}' });
  expect(maker.fromRaw(detailed.raw, detailed.detail)).toEqual(detailed);
});

test('deleted compares canonical values', () => {
  const { row } = setUp({ deleted: { field: 'gone', equals: true }, fields: { gone: 'boolean' } });
  expect([{ gone: 'Y' }, { gone: false }, {}].map((record) => row(record).deleted)).toEqual([true, false, false]);
});

test('comparable fields differ only where the values do', () => {
  const { maker } = setUp();
  const [a, b] = ['{"id":1,"side":"buy"}', '{"id":"1.0","side":"sell"}'].map(maker.comparable);
  expect([...a.keys()].filter((name) => a.get(name) !== b.get(name))).toEqual(['side']);
});

test('one value is made canonical as its column is', () => {
  const { dataset } = setUp();
  expect(['5,120', '', 'many'].map((text) => canonicalValue(dataset, dataset.fields[0], text))).toEqual([
    '5120',
    null,
    undefined,
  ]);
});

describe('the audit', () => {
  const audited = (records, options) => {
    const { audit, row } = setUp({}, options);
    for (const record of records) row(record);
    return audit;
  };

  test('names a key that no record has, and the fields that are there', () => {
    expect(audited([{ ident: 1, day: '2020-01-15' }]).misfit()).toMatch(/key field `id`.*ident, day/);
    expect(audited([{ day: null }], { map: { id: 'ref', day: 'day' } }).misfit()).toMatch(/`id` \(mapped from ref\)/);
    expect(audited([{ id: null, day: null }]).misfit()).toBeNull();
  });

  test('stops at mostly unreadable times, and only warns of a few', () => {
    const [bad, good] = ['03/04/2020', '2020-04-03'].map((day) => ({ id: 1, day }));
    expect(audited([bad, bad, good]).misfit()).toMatch(/time field `day`.*03\/04\/2020.*`format`/);
    const few = audited([bad, good]);
    expect([few.misfit(), few.warnings()[0].code]).toEqual([null, 'unreadable_value']);
  });

  test('notices a field that is there in another case', () => {
    expect(audited([{ id: 1, day: null, Amount: 2 }]).warnings()[0].message).toMatch(/`amount`.*`Amount`/);
  });
});

test('no text of a source can move a typed value into another field', () => {
  const text = fc.string({ unit: fc.constantFrom(...'\0\na 1["]\\', '\ud800', '\udc00', 'u0000'), maxLength: 6 });
  const types = ['text', { type: 'text', case: 'upper' }, 'json', 'number', 'date', 'timestamp', 'boolean'];
  for (const x of types) {
    const dataset = datasetOf(
      configOf(sourceAt('http://127.0.0.1:9'), { fields: { x, last: 'text' }, null_values: [] }),
    );
    const maker = createRowMaker(dataset, dataset.sources[0]);
    const place = dataset.fields.findIndex(({ name }) => name === 'last');
    fc.assert(
      fc.property(fc.oneof(text, fc.array(text)), fc.constantFrom('', 'z', null), (x, last) => {
        const typed = unpackTexts(maker.fromEntry(new DataEntry({ id: 1, x, last })).typed);
        expect([typed.length, typed[place]]).toEqual([dataset.fields.length, last]);
      }),
      { seed: 3, numRuns: 150 },
    );
  }
});
