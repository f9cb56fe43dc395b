import { expect, test } from 'vitest';
import { unpackTexts } from '../../src/core/packed-texts.js';
import { redactJson } from '../../src/records/credentials.js';
import { DataEntry } from '../../src/records/data-entry.js';
import { alternativeOf } from '../../src/records/misfits.js';
import { createRowMaker, recordOf, servedRecordOf } from '../../src/records/row-maker.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';

function rowOf(record, config = {}, source = {}, env = {}) {
  const dataset = datasetOf(configOf(sourceAt('http://127.0.0.1:9', source), config), env);
  const [from] = dataset.sources;
  return createRowMaker(dataset, from, from.partitions[0]).fromEntry(new DataEntry({ id: 1, ...record }));
}

const columnOf = (x, field, config = {}, source = {}) =>
  unpackTexts(rowOf({ x }, { fields: { x: field }, ...config }, source).typed)[3];
const short = (format, years_from = 1925) => ({ type: 'date', format, years_from });
const stamp = (format) => ({ type: 'timestamp', format });

test.each([
  ['04.03.55', short('dd.MM.yy'), '1955-03-04'],
  ['04.03.24', short('dd.MM.yy'), '2024-03-04'],
  ['04.03.25', short('dd.MM.yy'), '1925-03-04'],
  ['04.03.1855', short('dd.MM.yy'), '1855-03-04'],
  ['550304', short('yyMMdd', 1800), '1855-03-04'],
  ['040355', short('ddMMyy'), '1955-03-04'],
  ['Fri 4 Mar 55', short('EEE d MMM yy'), '1955-03-04'],
  ['29.02.00', short('dd.MM.yy', 1900), null],
  ['15.01.2020 24:00', stamp('dd.MM.yyyy HH:mm'), '2020-01-16T00:00:00.000Z'],
  ['31.12.2020 24:00 +01:00', stamp('dd.MM.yyyy HH:mm ZZ'), '2020-12-31T23:00:00.000Z'],
  ['15.01.2020 24:01', stamp('dd.MM.yyyy HH:mm'), null],
  [1579080600123456, stamp('unix_us'), '2020-01-15T09:30:00.123456Z'],
  ['1579080600000000', stamp('unix_us'), '2020-01-15T09:30:00.000Z'],
  [-1, stamp('unix_us'), '1969-12-31T23:59:59.999999Z'],
  ['soon', stamp('unix_us'), null],
  ['Dear Sir,\n\n  1. first\n', 'text', 'Dear Sir,\n\n  1. first\n'],
  ['\n  one  line\n', 'text', 'one line'],
  ['a\r\nb', { type: 'text', case: 'upper' }, 'A\r\nB'],
])('%j as %j is %j', (value, field, expected) => expect(columnOf(value, field)).toBe(expected));

test('a year of two digits needs its century', () => {
  expect(() => columnOf('', { type: 'date', format: 'dd.MM.yy' })).toThrow(/fields\.x.*years_from/s);
});

test('a date with an offset is the day as written, unless a zone is stated', () => {
  const midnight = '2020-03-01T00:00:00+01:00';
  expect(columnOf(midnight, 'date')).toBe('2020-03-01');
  expect(columnOf(midnight, 'date', { timezone: 'UTC' })).toBe('2020-02-29');
  expect(columnOf(midnight, 'date', {}, { timezone: 'America/New_York' })).toBe('2020-02-29');
});

test('line breaks are no part of an identity', () => {
  const hashOf = (x) => rowOf({ x }, { fields: { x: 'text' } }).rowHash;
  expect(hashOf('a\n b')).toBe(hashOf('a b'));
});

test.each([
  ['dd/MM/yyyy', 'MM/dd/yyyy'],
  ['M/d/yy HH:mm', 'd/M/yy HH:mm'],
  ['HH:mm dd.MM.yyyy', 'HH:mm MM.dd.yyyy'],
  ['EEE, ddMMyyyy', 'EEE, MMddyyyy'],
  ['yyyy-MM-dd', undefined],
  ['dd MMM yyyy', undefined],
  ['MMM dd yyyy', undefined],
  ['unix_ms', undefined],
])('the other order of %s is %s', (format, swapped) => {
  expect(alternativeOf({ name: 'x', type: 'date', format: [format] })?.format[0]).toBe(swapped);
});

test('an echoed credential is in no part of a row, and an ordinary variable stays', () => {
  const source = {
    url_template: 'http://127.0.0.1:9/${SYMBOL}/{board}?from={from}&to={to}',
    partitions: { board: ['${BOARD}'] },
    http: { auth: { type: 'api_key', query: 'key', value: '${KEY}' } },
  };
  const under = (KEY) =>
    rowOf({ symbol: 'RELIANCE', amount: KEY, links: [{ self: `/1?key=${KEY}` }] }, {}, source, {
      KEY,
      SYMBOL: 'RELIANCE',
      BOARD: 'equities',
    });
  const row = under('k9Zt4Qw81xLm72Vb');
  expect(recordOf(row)).toMatchObject({ symbol: 'RELIANCE', board: 'equities', links: [{ self: '/1?key=[secret]' }] });
  expect(under('Hq27LmZ0aa91Xc4T')).toEqual(row);
  expect(servedRecordOf(row).links).toEqual([{ self: '/1?key=k9Zt4Qw81xLm72Vb' }]);
});

test('a credential is found behind escapes and in names, and a longer number is left alone', () => {
  const redact = (text) => text.replace(/a\+b|12345678/g, '[secret]');
  expect(redactJson('{"a+b":"a\\u002Bb","n":12345678,"m":9123456789}', redact)).toBe(
    '{"[secret]":"[secret]","n":"[secret]","m":9123456789}',
  );
  expect(redactJson('{ "a": "\\u00e9" }', redact)).toBe('{ "a": "\\u00e9" }');
});
