import { crc32, deflateRawSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { createRowMaker } from '../../../src/records/row-maker.js';
import { html, reply } from '../../support/server.js';
import { collectFrom } from '../../support/target.js';

const read = (body, type, options = {}) => collectFrom(() => reply(body, type), { records: undefined, ...options });
const RECORDS = [
  { id: '1', day: '2020-01-15', name: 'a, b; "c"' },
  { id: '2', day: '2020-01-16', name: 'é' },
];
const csv = (separator = ',', end = '\n') =>
  ['id|day|name', '1|2020-01-15|"a, b; ""c"""', '2|2020-01-16|é', ''].join(end).replaceAll('|', separator);

function expectSameFromRaw({ target, rows }) {
  const maker = createRowMaker(target.dataset, target.source, target.partition);
  expect(rows.map(({ raw }) => maker.fromRaw(raw, null))).toEqual(rows);
}

describe('CSV', () => {
  test.each([
    ['commas', csv()],
    ['semicolons and a byte order mark', `\ufeff${csv(';', '\r\n')}`],
    ['tabs in UTF-16', Buffer.from(`\ufeff${csv('\t')}`, 'utf16le')],
    ['bars and carriage returns', csv('|', '\r')],
    ['spaces after commas', csv(', ')],
    ['a title and blank rows', `sep=;\nReport by day, 5" wide\n;;\n${csv(';', '\n\n')};;\n`],
    ['separators at the ends of lines', csv(',', ',\n')],
    ['padded headers', csv().replace('id,day', '"id \n", day ')],
    ['headers in another case', csv().replace('id,day', 'ID,Day')],
    ['a repeated header', csv().replace('\n2', '\nid,day,name\n2')],
  ])('with %s', async (_, body) => {
    expect((await read(body, 'text/csv')).records).toEqual(RECORDS);
  });

  test.each([
    ['half a row', csv().slice(0, -8), /row 3 has 2 cells/],
    ['an open quote', csv().slice(0, 30), /cut off/],
    ['an unquoted separator', `${csv()}3,2020-01-17,x,y\n`, /row 4 has 4 cells/],
    ['a message', 'Service busy, try later', /no CSV.*Service busy/],
    ['a message that names a column', 'Missing parameter, id', /no CSV/],
    ['an HTML page', html('<h1>Oops, id, day</h1>').body, /HTML page, not CSV/],
    ['no body', '', /no body/],
  ])('fails on %s', async (_, body, reason) => {
    expect((await read(body, 'text/csv')).failure.message).toMatch(reason);
  });

  test('a header alone is an empty answer', async () => {
    expect(await read('id,day\n', 'text/csv')).toMatchObject({ failure: null, rows: [] });
  });

  test('no column is lost to its name', async () => {
    const { rows } = await read('id,day,x,x,x_2,,__proto__\n1,,a,b,c,d,e', 'text/csv');
    expect(rows[0].raw).toBe('{"id":"1","day":"","x":"a","x_3":"b","x_2":"c","column_6":"d","__proto__":"e"}');
  });
});

describe('charsets', () => {
  const legacy = Buffer.from('id,day,name\n1,,\x80\xe9', 'latin1');

  test('come from the content type, or from `encoding`', async () => {
    expect((await read(legacy, 'text/csv; charset=ISO-8859-1')).records[0].name).toBe('€é');
    expect((await read(legacy, 'text/csv; charset=utf-8', { encoding: 'windows-1252' })).records[0].name).toBe('€é');
  });

  test.each(['text/csv', 'text/csv; charset=utf-8'])('bytes that do not decode fail under %s', async (type) => {
    expect((await read(legacy, type)).failure.message).toMatch(/not valid UTF-8.*`encoding`/);
  });

  test('a stated `encoding` is lenient', async () => {
    const { records, warnings } = await read(legacy, 'text/csv', { encoding: 'utf-8' });
    expect([records[0].name, warnings]).toMatchObject(['\ufffd\ufffd', [{ code: 'wrong_encoding' }]]);
  });

  test('JSON is UTF-8 whatever its label, and so is markup that declares nothing', async () => {
    const expected = [{ id: '1', name: 'Müller' }];
    expect((await read(JSON.stringify(expected), 'application/json; charset=ISO-8859-1')).records).toEqual(expected);
    const options = { records: 'p', map: { id: '@id', name: '.', day: '@title' } };
    expect((await read('<html><p id=1>Müller</p></html>', 'text/html', options)).records).toMatchObject(expected);
    const feed = '<a><b><name><![CDATA[<p><meta charset="koi8-r">é]]></name></b></a>';
    expect((await read(feed, 'text/xml')).records[0].name).toMatch(/é$/);
  });

  test('are declared by markup, and not by markup inside data', async () => {
    const xml = Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><a><b><name>é</name></b></a>', 'latin1');
    expect((await read(xml, 'text/xml')).records).toEqual([{ name: 'é' }]);
    const name = '<meta charset=koi8-r>é';
    expect((await read(JSON.stringify([{ name }]), 'text/html')).records).toEqual([{ name }]);
  });
});

describe('JSON Lines', () => {
  const lines = `\ufeff${RECORDS.map((record) => JSON.stringify(record)).join('\r\n\r\n')}`;

  test('is read with blank lines, whatever it is called', async () => {
    expect((await read(lines, 'application/x-ndjson')).records).toEqual(RECORDS);
    expect((await read(lines.replace('\r\n\r', ''), 'text/plain')).records).toEqual(RECORDS);
  });

  test('fails on half a line, and is empty without lines', async () => {
    expect((await read(lines.slice(0, -3), 'application/x-ndjson')).failure.message).toMatch(/line 3/);
    expect(await read('', 'application/x-ndjson')).toMatchObject({ failure: null, rows: [] });
  });
});

describe('XML', () => {
  const xml = (body, options) => read(body, 'text/xml', { records: 'r.list.item', ...options });
  const item =
    '<item xmlns:x="urn:x" x:id="1"><x:day> 2020-01-15 </x:day><price unit="EUR">5</price><tag>a</tag><tag>b</tag>' +
    '<note>1 <b><![CDATA[<]]></b> 2 &amp;&#233;</note></item>';

  test('elements and attributes are fields', async () => {
    const result = await xml(`\n<?xml version="1.0"?><r><list>${item}</list></r>`);
    expect(result.records).toEqual([
      {
        '@id': '1',
        day: '2020-01-15',
        price: '5',
        'price.@unit': 'EUR',
        tag: ['a', 'b'],
        note: '1 < 2 &é',
        'note.b': '<',
      },
    ]);
    expectSameFromRaw(result);
  });

  test('paths reach into them', async () => {
    const map = { id: '@id', day: 'x:day', amount: 'price[@unit=EUR]', last: 'tag.-1', all: 'price.*' };
    const result = await xml(`<r><list>${item}</list></r>`, { map });
    expect(result.records).toEqual([{ id: '1', day: '2020-01-15', amount: '5', last: 'b', all: ['5'] }]);
    expectSameFromRaw(result);
  });

  test('an empty list is empty, but a cut one or an error in its place fails', async () => {
    expect((await xml('<r><list size="0"/></r>')).failure).toBeNull();
    expect((await xml(`<r><list>${item}`)).failure.message).toMatch(/cut off/);
    expect((await xml('<r><list><fault/></list></r>')).failure.message).toMatch(/no list of records/);
    expect((await xml('<r><list/><fault code="7"/></r>', { error: 'r.fault' })).failure.message).toMatch(/error.*7/);
  });
});

describe('HTML', () => {
  const map = { id: '@data-id', name: 'td', link: 'a@href', mail: 'a[title="a@b"]', score: '+ tr td' };
  const page = (body, options) =>
    collectFrom(() => html(body), {
      path: '/list?from=1',
      config: { time: undefined },
      records: 'tbody > tr[data-id]',
      map,
      ...options,
    });

  test('selectors give text, attributes and absolute links, also from raw', async () => {
    const result = await page(
      '<table><tr data-id=1><td> x &amp;<br>y<script>no</script><td><a title="a@b" href="p/1">z</a><tr><td>9</table>',
    );
    expect(result.records).toEqual([{ id: '1', name: 'x & y', link: `${result.site.url}/p/1`, mail: 'z', score: '9' }]);
    expect(result.rows[0].raw).not.toContain('from=');
    expectSameFromRaw(result);
  });

  test('a secret in the path of the page is not stored with its records', async () => {
    const options = { path: '/${TOKEN}/list', env: { TOKEN: 'correct-horse' } };
    const result = await page('<table><tr data-id=1><td><a href="/p/1">z</a></table>', options);
    expect(JSON.stringify(result.rows)).not.toContain('horse');
    expectSameFromRaw(result);
    expectSameFromRaw(await page('<table><tr data-id=1><td><a href="p/1">z</a></table>', options));
  });

  test('a page without records is empty unless it shows trouble', async () => {
    expect((await page('<h1>No jobs in Maintenance</h1>')).failure).toBeNull();
    expect((await page('<h1>Down for maintenance</h1>')).failure.kind).toBe('failed');
    expect((await page('<h1>Are you a robot?</h1>')).failure.kind).toBe('blocked');
  });

  test('a page from a source with JSON paths is never an empty answer', async () => {
    const { failure } = await page('<h1>Hello</h1>', { records: 'data', map: { id: 'ref', day: 'on' } });
    expect(failure.message).toMatch(/HTML page/);
  });

  test('a page that stops inside a tag fails', async () => {
    const { failure } = await read('<html><ul><li>1<li cl', 'text/html', { format: 'html', records: 'li' });
    expect(failure.message).toMatch(/cut off/);
  });

  test('a pattern finds JSON in a script', async () => {
    const records = { path: 'script', pattern: 'rows = (.*);' };
    expect((await page('<script>rows = [{"id":4}];</script>', { records, map: undefined })).ids).toEqual([4]);
  });
});

test.each([
  ['json', '['],
  ['jsonl', '{"a":'],
  ['xml', '<a>'],
  ['html', '<div>'],
])('%s that is nested too deep is refused, and not asked for again', async (format, opener) => {
  const { failure, requests } = await read(opener.repeat(200_000), 'text/plain', { format, records: 'a' });
  expect([failure.message, requests.length]).toEqual([expect.stringContaining('nested'), 1]);
});

describe('packed files', () => {
  function zip(files) {
    const words = (...numbers) => Buffer.from(new Uint32Array(numbers).buffer);
    let [members, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
    for (const [name, text, { size = Buffer.byteLength(text), sum = crc32(text) } = {}] of files) {
      const data = deflateRawSync(text);
      const head = Buffer.concat([Buffer.from([20, 0, 0, 0, 8, 0]), words(0, sum, data.length, size, name.length)]);
      const listed = [words(0x02014b50), Buffer.alloc(2), head, Buffer.alloc(10), words(members.length)];
      directory = Buffer.concat([directory, ...listed, Buffer.from(name)]);
      members = Buffer.concat([members, words(0x04034b50), head, Buffer.from(name), data]);
    }
    const end = words(0x06054b50, 0, files.length * 0x10001, directory.length, members.length);
    return Buffer.concat([members, directory, end, Buffer.alloc(2)]);
  }
  const unpack = (body, kind, options) => read(body, 'application/octet-stream', { unpack: kind, ...options });
  const small = { http: { max_body: '10KB' } };
  const large = csv() + '\n'.repeat(50_000);

  test('gzip, whole, cut, too large and unannounced', async () => {
    expect((await unpack(gzipSync(csv()), 'gzip')).records).toEqual(RECORDS);
    expect((await unpack(gzipSync(csv()).subarray(0, -6), 'gzip')).failure.message).toMatch(/cut off/);
    expect((await unpack(gzipSync(large), 'gzip', small)).failure.kind).toBe('too_large');
    expect((await unpack(gzipSync(csv()), undefined)).failure.message).toMatch(/unpack: gzip/);
  });

  test('the members of a ZIP file that match `entry`', async () => {
    const file = zip([
      ['a/1.CSV', csv()],
      ['readme.txt', 'hello'],
      ['__MACOSX/a/._1.csv', 'x'],
      ['2.csv', 'id,day\n3,'],
    ]);
    expect((await unpack(file, 'zip', { entry: '*.csv' })).ids).toEqual([1, 2, 3]);
    expect((await unpack(file, 'zip', { entry: '*.xml' })).failure.message).toMatch(/no member.*readme\.txt/);
    expect((await unpack(file.subarray(0, -30), 'zip')).failure.message).toMatch(/cut off/);
  });

  test('a ZIP member that is too large, lies about its size or fails its checksum', async () => {
    expect((await unpack(zip([['a.csv', large]]), 'zip', small)).failure.kind).toBe('too_large');
    expect((await unpack(zip([['a.csv', large, { size: 60 }]]), 'zip', small)).failure.message).toMatch(/damaged/);
    expect((await unpack(zip([['a.csv', csv(), { sum: 1 }]]), 'zip')).failure.message).toMatch(/checksum/);
  });
});
