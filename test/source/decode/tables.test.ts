import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { html, reply } from '../../support/server.js';
import { collectFrom } from '../../support/target.js';

const file = (name) => readFileSync(new URL(`../../../fixtures/tables/${name}`, import.meta.url));
const read = (body, options = {}) =>
  collectFrom(() => reply(body, 'application/octet-stream'), { records: undefined, ...options });
const reasonOf = async (...given) => (await read(...given)).failure.message;

describe('csv', () => {
  const columns = ['id', 'day', 'name'];
  const RECORDS = [
    { id: '1', day: '2020-01-15', name: 'a' },
    { id: '2', day: '2020-01-16', name: 'b' },
  ];

  test.each([
    ['no header', '1,2020-01-15,a\n2,2020-01-16,b\n', { columns }],
    ['no header, below a comment', '# made today\n\n1;2020-01-15;a\r\n2;2020-01-16;b', { columns }],
    ['no header, below the separator', 'sep=;\n1;2020-01-15;a\n2;2020-01-16;b\n', { columns }],
    ['a header that repeats `columns`', 'ID,Day,Name\n1,2020-01-15,a\n2,2020-01-16,b\n', { columns }],
    ['a header that `columns` replaces', 'a,b,c\n1,2020-01-15,a\n2,2020-01-16,b\n', { columns, skip_after_header: 1 }],
    ['widths', '# gauge\nid\tday\tname\n5s\t10d\t9s\n1\t2020-01-15\ta\n2\t2020-01-16\tb\n', { skip_after_header: 1 }],
    ['empty units', 'id,day,name\n,,\n1,2020-01-15,a\n2,2020-01-16,b\n', { skip_after_header: 1 }],
    [
      'joined files',
      'id,day,name\n-,UTC,-\n1,2020-01-15,a\nid,day,name\n-,UTC,-\n2,2020-01-16,b\n',
      { skip_after_header: 1 },
    ],
    ['single quotes', "id,day,name\n1,2020-01-15,'a'\n'2',2020-01-16,b\n", { quote: "'" }],
  ])('reads %s', async (_, body, csv) => {
    expect((await read(body, { csv })).records).toEqual(RECORDS);
  });

  test('without quoting, a quote is text', async () => {
    const { records } = await read('id,day,name\n1,2020-01-15,"a\n2,2020-01-16,"b"\n', { csv: { quote: false } });
    expect(records.map(({ name }) => name)).toEqual(['"a', '"b"']);
  });

  test.each([
    ['Busy, try later\n', { columns }, /no CSV of 3 columns/],
    ['1,2020-01-15,a\n2,2020-01-16,b,c\n', { columns }, /row 2 has 4 cells where `csv.columns` has 3/],
    ['Daily report,,\n1,2020-01-15,a\n', { columns }, /row 1 is a title or a header/],
    ['no,date,who\n1,2020-01-15,a\n', { columns }, /row 1 is a title or a header/],
    ['', { columns }, /no body.*`empty/],
    ['id,day\n1,2020-01-15\n2,2020-01-16\n', { skip_after_header: 1 }, /would skip row 2/],
  ])('fails on %j', async (body, csv, reason) => {
    expect(await reasonOf(body, { csv })).toMatch(reason);
  });

  test('an empty body is an empty answer if the config says so', async () => {
    const empty = { path: '.', equals: '' };
    expect(await read('', { csv: { columns }, empty })).toMatchObject({ failure: null, rows: [] });
  });
});

describe('xlsx', () => {
  test.each(['report', '1904', '1904-true'])('reads the table in %s.xlsx', async (name) => {
    expect((await read(file(`${name}.xlsx`))).records).toEqual([
      { id: 1, day: '2020-01-15', at: '2020-01-15T07:10:01', opens: '09:30:00', amount: 1.1, code: '007', open: true },
      { id: 2, day: '2020-01-16', at: '2020-01-16T23:59:59', opens: null, amount: -1234.5, code: 'é', open: false },
    ]);
  });

  test('dates that are stored as ISO texts keep their wall time', async () => {
    const [first] = (await read(file('iso-dates.xlsx'))).records;
    expect(first).toEqual({ id: 1, day: '2020-01-15', at: '2020-01-15T07:10:01' });
  });

  test('does not guess between sheets', async () => {
    const book = file('sheets.xlsx');
    expect(await reasonOf(book)).toMatch(/North, South. Set `sheet`/);
    expect(await reasonOf(book, { sheet: 'East' })).toMatch(/no sheet "East". It has: North, South/);
    expect((await read(book, { sheet: 'south' })).ids).toEqual([2]);
    expect((await read(book, { sheet: '*' })).ids).toEqual([1, 2]);
  });

  test.each([
    ['a cut file', file('report.xlsx').subarray(0, -40), /damaged or cut off/],
    ['an error page', html('<h1>Oops</h1>').body, /HTML page, not XLSX: Oops/],
    ['a message', 'Busy', /no XLSX file.*Busy/],
    ['an .xls file', Buffer.from('d0cf11e0a1b11ae10000', 'hex'), /\.xls file/],
    ['Parquet', file('none.parquet'), /PARQUET, but `format` is xlsx/],
  ])('fails on %s', async (_, body, reason) => {
    expect(await reasonOf(body, { format: 'xlsx' })).toMatch(reason);
  });
});

describe('parquet', () => {
  test.each(['none', 'snappy', 'gzip', 'brotli', 'zstd', 'lz4'])('reads the codec %s', async (codec) => {
    expect((await read(file(`${codec}.parquet`))).records).toEqual([
      { id: 1, day: '2020-01-15' },
      { id: 2, day: '2020-01-16' },
    ]);
  });

  test('rounds no value', async () => {
    const { rows, records } = await read(gzipSync(file('types.parquet')), { unpack: 'gzip' });
    expect(rows[0].raw).toContain(
      '"long":9223372036854775807,"unsigned":18446744073709551615,"amount":-12345678901234567890.0123456789',
    );
    expect(records).toMatchObject([
      {
        cents: 0.3,
        float: 0.1,
        utc: '2020-01-15T07:10:01.123456789Z',
        wall: '1969-12-31T23:59:59.999999',
        opens: '09:30:00',
        bytes: '/wA=',
        parts: [{ price: 1.5, name: 'é' }],
        rates: { a: 2.25 },
      },
      { long: null, amount: null, float: null, utc: null, parts: [], rates: null },
    ]);
  });

  test('fails on a cut file', async () => {
    expect(await reasonOf(file('none.parquet').subarray(0, -1))).toMatch(/damaged or cut off/);
  });
});

test.each([
  ['report.xlsx', '8KB'],
  ['sparse.xlsx', '256MB'],
  ['repeated.parquet', '5KB'],
  ['repeated.parquet', '1MB'],
])('%s is refused, as it unpacks to more than %s', async (name, max_body) => {
  expect(await reasonOf(file(name), { http: { max_body } })).toMatch(/unpacked, the answer is over max_body/);
});
