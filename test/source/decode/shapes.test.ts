import { describe, expect, test } from 'vitest';
import { createRowMaker, recordOf } from '../../../src/records/row-maker.js';
import { quoteFor } from '../../../src/source/answer-values.js';
import { decode } from '../../../src/source/decode/decode.js';
import { recordsOf } from '../../../src/source/records-of.js';
import { configOf, datasetOf, sourceAt } from '../../support/config.js';

/** Reads an answer, and checks that each row can be derived again from its raw form. */
function read(answer, options, fields = {}) {
  const config = configOf(sourceAt('http://127.0.0.1', options), { fields });
  const dataset = datasetOf(config);
  const [source] = dataset.sources;
  const quote = quoteFor(dataset);
  const text = typeof answer === 'string' ? answer : JSON.stringify(answer);
  const document = decode({ format: source.format ?? 'json', text }, { url: '', quote, columns: ['id'] });
  const entries = recordsOf(dataset, source, document, quote);
  const maker = createRowMaker(dataset, source);
  const rows = entries?.map((entry) => maker.fromEntry(entry));
  expect(rows?.map(({ raw }) => maker.fromRaw(raw, null))).toEqual(rows);
  return { entries, rows, records: rows?.map(recordOf) };
}

/** The values that some paths give in each record. */
function valuesAt(paths, answer, options) {
  const map = { id: paths[0], day: paths[0], ...Object.fromEntries(paths.map((path, index) => [`v${index}`, path])) };
  return read(answer, { map, ...options }).records?.map((record) => paths.map((_, index) => record[`v${index}`]));
}

describe('shape: columns', () => {
  const shape = 'columns';
  const map = { id: 'n', day: 'time', amount: 'stats.0.sum' };
  const data = { n: [1, 2], time: ['2020-01-01', '2020-01-02'], stats: [{ sum: [5, null] }], units: ['m'], ok: true };

  test('gives a record for each position', () => {
    expect(read({ data }, { shape, map }).records).toEqual([
      { id: 1, day: '2020-01-01', amount: 5 },
      { id: 2, day: '2020-01-02', amount: null },
    ]);
    expect(read({ id: [1], more: { a: [2] }, ok: true }, { shape, records: undefined }).records).toEqual([
      { id: 1, 'more.a': 2 },
    ]);
    expect(
      valuesAt(
        ['0', '1'],
        {
          data: [
            [1, 2],
            [3, 4],
          ],
        },
        { shape },
      ),
    ).toEqual([
      [1, 3],
      [2, 4],
    ]);
  });

  test('reads each of several objects, with its own labels', () => {
    const answer = {
      unit: 'm',
      data: [
        { site: 'a', n: [1, 2] },
        { site: 'b', n: [3] },
      ],
    };
    expect(valuesAt(['n', '../site', '$.unit', '$index'], answer, { shape })).toEqual([
      [1, 'a', 'm', 0],
      [2, 'a', 'm', 1],
      [3, 'b', 'm', 0],
    ]);
  });

  test.each([
    [{ ...data, time: ['2020-01-01'] }, /`n` has 2 values and `time` has 1/],
    [{ ...data, n: [] }, /`n` has 0 values and `time` has 2/],
    [{ ...data, stats: null }, /no column `stats.0.sum`/],
    [{ ...data, time: 'today' }, /`time` is no list/],
  ])('fails on %j', (broken, reason) => {
    expect(() => read({ data: broken }, { shape, map })).toThrow(reason);
  });

  test('an optional column may be missing', () => {
    const { records } = read({ data: { ...data, stats: [] } }, { shape, map }, { amount: { optional: true } });
    expect(records.map(({ amount }) => amount)).toEqual([null, null]);
  });
});

describe('shape: keyed', () => {
  const shape = 'keyed';

  test.each([
    [{ a: { n: 1 }, b: { n: 2 }, c: null }, 'n'],
    [{ a: 1, b: 2 }, '.'],
    [{ a: [0, 1], b: [0, 2] }, '-1'],
    [{ a: [{ n: 1 }], c: [], b: [{ n: 2 }] }, 'n'],
  ])('reads %j', (data, path) => {
    expect(valuesAt(['$key', path, '../base'], { base: 'x', data }, { shape })).toEqual([
      ['a', 1, 'x'],
      ['b', 2, 'x'],
    ]);
  });

  test('reads names inside names', () => {
    const answer = { data: { mon: { EUR: 1, USD: 2 }, tue: { EUR: null } } };
    expect(valuesAt(['../$key', '$key', '.'], answer, { shape, records: 'data.*' })).toEqual([
      ['mon', 'EUR', 1],
      ['mon', 'USD', 2],
      ['tue', 'EUR', null],
    ]);
  });

  test("takes an element's children, but not its attributes", () => {
    const xml = '<data day="mon"><EUR>1</EUR></data>';
    expect(valuesAt(['$key', '.', '$.data.@day'], xml, { shape, format: 'xml' })).toEqual([['EUR', '1', 'mon']]);
  });

  test('keeps the name without a map', () => {
    expect(read({ data: { a: 1, b: { n: 2 } } }, { shape }).records).toEqual([
      { $key: 'a', value: 1 },
      { $key: 'b', n: 2 },
    ]);
  });
});

test.each(['columns', 'keyed'])('%s: an empty answer is told from one that has no records to give', (shape) => {
  for (const data of [{}, [], null]) expect(read({ data }, { shape }).rows).toEqual([]);
  for (const answer of [{}, { data: 'busy' }, { data: 0 }]) expect(read(answer, { shape }).rows).toBeUndefined();
});

describe('paths from outside a record', () => {
  test('reach the top, the holders and the position', () => {
    const answer = {
      top: 't',
      data: [
        {
          g: 'G',
          series: [
            {
              host: 'a',
              rows: [
                [1, 2],
                [3, 4],
              ],
            },
            { host: 'b', rows: [[5, 6]] },
          ],
        },
      ],
    };
    const paths = ['0', '-1', '$index', '../host', '../$index', '../../g', '../../../top', '$.top'];
    expect(valuesAt(paths, answer, { records: '$.data.*.series.*.rows' })).toEqual([
      [1, 2, 0, 'a', 0, 'G', 't', 't'],
      [3, 4, 1, 'a', 0, 'G', 't', 't'],
      [5, 6, 0, 'b', 1, 'G', 't', 't'],
    ]);
  });

  test('`*` goes through the values of an object', () => {
    const answer = { data: { north: { rows: [{ n: 1 }] }, south: { rows: [{ n: 2 }] } } };
    expect(valuesAt(['n', '../$key'], answer, { records: 'data.*.rows' })).toEqual([
      [1, 'north'],
      [2, 'south'],
    ]);
  });

  test('work in XML, whether a list has one item or several', () => {
    const xml = '<r xmlns:g="u" at="t"><s id="a"><g:k>K</g:k><o v="1"/><o v="2"/></s><s id="b"><o>3</o></s></r>';
    expect(
      valuesAt(['@v', '.', '../@id', '../k', '../../@at', '$.r.@at', '$index'], xml, {
        format: 'xml',
        records: 'r.s.o',
      }),
    ).toEqual([
      ['1', '', 'a', 'K', 't', 't', 0],
      ['2', '', 'a', 'K', 't', 't', 1],
      [null, '3', 'b', null, 't', 't', 0],
    ]);
  });

  test('work in JSON Lines and CSV', () => {
    expect(valuesAt(['.', '../s'], '{"s":"a","data":[1]}\n{"s":"b","data":[2]}', { format: 'jsonl' })).toEqual([
      [1, 'a'],
      [2, 'b'],
    ]);
    expect(valuesAt(['id', '$index'], 'id\n7\n8\n', { format: 'csv' })).toEqual([
      ['7', 0],
      ['8', 1],
    ]);
  });

  test("give way to a record's own field", () => {
    expect(valuesAt(['$.id', '$key'], { id: 0, data: [{ $: { id: 1 }, $key: 'k' }] })).toEqual([[1, 'k']]);
  });

  test('leave a row as it is unless they are mapped', () => {
    const options = { map: { id: 'id', day: 'day', site: '$.site' }, keep_unmapped: true };
    const [alone] = read({ took: 1, site: 'a', data: [{ id: 1 }] }, options).rows;
    expect(read({ took: 2, site: 'a', data: [{ id: 0 }, { id: 1 }] }, options).rows[1]).toEqual(alone);
  });
});

test('a filter marks XML elements too', () => {
  const { entries } = read('<r><o k="b"/><o k="a"/></r>', { format: 'xml', records: 'r.o[@k=a]' });
  expect(entries.map(({ isFilteredOut }) => isFilteredOut)).toEqual([true, undefined]);
});

test.each([
  ['data[kind=a]', { data: [{ kind: 'b' }, { kind: 'a' }] }, [true, false]],
  ['data[kind=a].doc', { data: [{ kind: 'a', doc: {} }, { kind: 'b', doc: {} }, { kind: 'c' }] }, [false, true, true]],
  [
    'data[kind=a].rows',
    {
      data: [
        { kind: 'b', rows: [{}] },
        { kind: 'a', rows: [{}] },
      ],
    },
    [false],
  ],
])('the filter in %s marks the rows that it leaves out', (records, answer, marks) => {
  expect(read(answer, { records }).entries.map(({ isFilteredOut = false }) => isFilteredOut)).toEqual(marks);
});
