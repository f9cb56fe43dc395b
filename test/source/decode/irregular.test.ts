import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { HtmlEntry } from '../../../src/records/html-entry.js';
import { XmlEntry } from '../../../src/records/xml-entry.js';
import { decodeCsv } from '../../../src/source/decode/csv.js';
import { decodeHtml } from '../../../src/source/decode/html.js';
import { decodeJson } from '../../../src/source/decode/json.js';
import { decodeJsonLines } from '../../../src/source/decode/jsonl.js';
import { decodeXml } from '../../../src/source/decode/xml.js';

const context = { url: 'http://localhost/', quote: (text) => text, columns: ['id', 'day'], timeColumns: ['day'] };
const fieldsOf = (document, path) => document.records(path).map((entry) => entry.fields());

describe('CSV', () => {
  const read = (text, columns = context.columns) => fieldsOf(decodeCsv(text, { ...context, columns }));
  const rowsOf = (names) => names.map((name, at) => ({ id: `${at}`, day: '2020-01-15', name, note: 'x' }));
  const unquoted = (rows, separator) =>
    [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.join(separator)}\n`).join('');

  test.each([[['id', 'day']], [[]]])('rows may leave off their empty last cells, given the columns %j', (columns) => {
    const notes = ['', 'a', '', '', '', '', 'b', '', '', ''];
    const rows = notes.map((note, at) => ({ id: `${at}`, day: '2020-01-15', note }));
    expect(read(unquoted(rows, ',').replace(/,$/gm, ''), columns)).toEqual(rows);
  });

  test.each([
    ['a cut download', '1,a,2020-01-15\n2,b,2020-01', /cut off/],
    ['a message after the rows', '1,a,2020-01-15,x\nQuery timed out\n', /row 3/],
    ['a message with commas', '1,a,2020-01-15,x\nError 500, sorry, try again\n', /row 3/],
    ['a row that a line break splits', '1,a,2020-01-15,two\nlines, unquoted\n', /row 3/],
    ['a cell that is cut after a line break', '1,a,2020-01-15,"two\n', /cut off/],
  ])('%s is refused', (_, rows, reason) => {
    expect(() => read(`id,name,day,note\n${rows}`)).toThrow(reason);
  });

  test.each([
    ['# Provisional, "subject to revision\n', 3000, ['id', 'day']],
    ['# Provisional, subject to revision, see notes, page 1\n', 60, []],
    ['Station: 7, upper gauge\n', 200, ['id', 'day']],
  ])('the header is found below %j', (line, count, columns) => {
    const rows = rowsOf(['a', 'b']);
    expect(read(line.repeat(count) + unquoted(rows, ','), columns)).toEqual(rows);
  });

  describe.each(['\t', ',', ';', '|'])('separated by %j', (separator) => {
    test.each([
      [['"Wait', 'b', 'he left."', 'd']],
      [['"Wait', 'he left."']],
      [['"Wait', 'b', 'c']],
      [['"Wait', 'b', 'a 5" disk', '"Stop', 'e']],
      [['"', '"', 'c']],
      [['"Hello" she said', 'b']],
    ])('the stray quotes in %j are text', (names) => {
      expect(read(unquoted(rowsOf(names), separator))).toEqual(rowsOf(names));
    });

    test('properly quoted cells are read as written', () => {
      const piece = fc.constantFrom('word', 'two words', '7', '"', '\n', '\r\n', separator);
      const cell = fc.array(piece, { maxLength: 6 }).map((pieces) => `a${pieces.join('')}`);
      const property = fc.property(fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 4 }), (cells) => {
        const rows = cells.map(([name, note], at) => ({ name, id: `${at}`, day: '2020-01-15', note }));
        const text = stringify(rows, { header: true, delimiter: separator, quoted_match: /[\r\n]/ });
        expect(read(text)).toEqual(rows);
      });
      fc.assert(property, { seed: 1, numRuns: 100 });
    });
  });

  test('stray quotes around rows that are not whole are refused', () => {
    expect(() => read(unquoted(rowsOf(['"Wait, she said', 'b', 'he left."']), ','))).toThrow(/quote in line 2/);
  });
});

test.each([
  ['CSV', decodeCsv, 'id,day\n1,a\n2,b\n3,c\n'],
  ['JSON Lines', decodeJsonLines, '{"id":"1"}\n{"id":"2"}\n{"id":"3"}\n'],
])('a path in %s can choose its row', (_, decode, text) => {
  const document = decode(text, context);
  expect(['id', '0.id', '1.id', '-1.id', '[-1].id'].map((path) => document.at(path))).toEqual([...'11233']);
});

test('bare NaN and Infinity cost no record, and strings are untouched', () => {
  const line = '{"a": NaN,"b":[-Infinity,NaN],"c":"\\": NaN, x","d":Infinity}';
  const record = { a: null, b: ['-Infinity', null], c: '": NaN, x', d: 'Infinity' };
  expect(fieldsOf(decodeJson(`[${line}]`, context))).toEqual([record]);
  expect(fieldsOf(decodeJsonLines(`${line}\n${line}`, context))).toEqual([record, record]);
  expect(() => decodeJson('NaN', context)).toThrow(/not JSON/);
});

describe('XML', () => {
  const parse = (items, doctype = '') =>
    decodeXml(`${doctype}<r xmlns:media="urn:m">${items.map((item) => `<item>${item}</item>`).join('')}</r>`, context);
  const read = (items, doctype?) => fieldsOf(parse(items, doctype), 'r.item');
  const titles = (texts, doctype?) =>
    read(
      texts.map((text) => `<title>${text}</title>`),
      doctype,
    ).map(({ title }) => title);

  test('an entity that is cut short stays as it is written', () => {
    const texts = ['cut &#82', 'AT&T', 'cut &am', 'a &amp; b', '<![CDATA[a & b]]>', '&nbsp;'];
    expect(titles(texts)).toEqual(['cut &#82', 'AT&T', 'cut &am', 'a & b', 'a & b', '&nbsp;']);
  });

  test('a CDATA section that a later record closes is refused', () => {
    expect(() => titles(['<![CDATA[cut', '<![CDATA[whole]]>'])).toThrow(/CDATA section that is not closed/);
  });

  test('declared entities are expanded, and external ones are not', () => {
    const doctype = `<!DOCTYPE r [<!ENTITY eacute "&#233;"><!ENTITY c 'Caf&eacute;'><!ENTITY x SYSTEM "x.txt">]>`;
    expect(titles(['&c;', '<![CDATA[&c;]]>', '&x;'], doctype)).toEqual(['Café', '&c;', '&x;']);
  });

  test('expansion is bounded', () => {
    const levels = Array.from({ length: 9 }, (_, at) => `<!ENTITY e${at + 1} "${`&e${at};`.repeat(10)}">`);
    expect(() => titles(['&e9;'], `<!DOCTYPE r [<!ENTITY e0 "">${levels.join('')}]>`)).toThrow(/expand beyond/);
    expect(() => titles(['&e;'], '<!DOCTYPE r [<!ENTITY e "&e;">]>')).toThrow(/expand beyond/);
  });

  test('a text that lies in markup is that text, and data stays data', () => {
    const texts = ['<i>Aedes</i>', '<b>H</b><sub>2</sub><b>O</b> <i>ice</i>', '<p>a</p><p>b</p>', '<code>5</code>'];
    expect(titles(texts)).toEqual(['Aedes', 'H2O ice', 'a\nb', { code: '5' }]);
    expect(new XmlEntry({ title: { i: 'Aedes' } }).at('title')).toBe('Aedes');
  });

  test('a prefix tells two elements apart, and is optional otherwise', () => {
    const items = [
      '<media:title>Photo</media:title><title>Story</title><link>a</link><media:link href="b"/>',
      '<title>Story</title><dc:creator>Ann</dc:creator>',
    ];
    expect(read(items)).toMatchObject([{ title: 'Story', 'media:title': 'Photo' }, { creator: 'Ann' }]);
    const paths = ['title', 'media:title', 'creator', 'dc:creator', 'link.@href', 'unused:title'];
    const entries = parse(items).records('r.item');
    for (const each of [entries, entries.map((entry) => new XmlEntry(entry.raw()['#xml']))]) {
      expect(each.map((entry) => paths.map((path) => entry.at(path)))).toEqual([
        ['Story', 'Photo', undefined, undefined, 'b', 'Story'],
        ['Story', undefined, 'Ann', 'Ann', undefined, 'Story'],
      ]);
    }
  });

  test('a record that was stored without prefixes answers to a path with one', () => {
    expect(new XmlEntry({ creator: 'Ann' }).at('dc:creator')).toBe('Ann');
  });
});

describe('HTML', () => {
  const records = (rows) => decodeHtml(`<html><body><table>${rows}</table></body></html>`, context).records('tr');
  const columns = (entry) => [1, 2, 3, 4].map((column) => entry.at(`td:nth-child(${column})`) ?? '-').join('');

  test("rows are read by the table's grid, also from raw", () => {
    const entries = records(
      '<tr><td rowspan=3>a<td>b<td rowspan=2 colspan=2>c<tr><td>d<tr><td colspan=2>e<td rowspan=0>f<tr><td>g<td>h<td>i' +
        '<tbody><tr><td colspan=4>j',
    );
    const grid = ['abcc', 'adcc', 'aeef', 'ghif', 'j---'];
    expect(entries.map(columns)).toEqual(grid);
    expect(entries.map((entry) => columns(HtmlEntry.fromRaw(entry.raw())))).toEqual(grid);
    expect(entries[1].at('+ tr td')).toBe('e');
  });

  test.each([
    ['a quote', '<a href="/1>x</a>', '<a href="/2">y</a>'],
    ['a comment', '<!-- x', 'y'],
    ['a comment that a later one closes', '<!-- x', '<!-- y -->'],
    ['a text area', '<textarea>x', 'y'],
    ['a script', '<script>x', 'y'],
  ])('%s that is left open and hides a record is refused', (_, first, second) => {
    expect(() => records(`<tr><td>${first}</td></tr><tr><td>${second}</td></tr>`)).toThrow(/not closed/);
  });

  test('a comment that is left open after the last record costs nothing', () => {
    expect(records('<tr><td>a</td></tr><!-- footer')).toHaveLength(1);
  });
});
