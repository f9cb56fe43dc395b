import { expect, test } from 'vitest';
import { checksOf } from '../../src/operations/verify/checks.js';
import { readTotalsTable } from '../../src/operations/verify/totals-table.js';
import { configOf, datasetOf, NOW, sourceAt } from '../support/config.js';

const fields = { symbol: { type: 'text', case: 'upper' }, acqName: 'text', total: 'number', note: 'text' };
const dataset = datasetOf(configOf(sourceAt('http://127.0.0.1:9'), { timezone: 'Asia/Kolkata', fields }));
const read = (content) =>
  checksOf(readTotalsTable(Buffer.from(content), 't.csv'), {
    file: 't.csv',
    dataset,
    fields: dataset.fields,
    now: NOW,
  });

const MARCH = { start: Date.parse('2020-03-01T00:00+05:30'), end: Date.parse('2020-04-01T00:00+05:30') };

test.each([
  ['plain', 'symbol,period,expected\ntcs,2020-03,5120', 2],
  [
    'title and empty rows',
    '\ufeffTotal;;\r\nChecked by "me;;\r\n;;\r\n Symbol ;PERIOD;Count\r\n;;\r\nTCS ;2020-03;5.120\r\n;;\r\n',
    6,
  ],
  ['UTF-16 with tabs', Buffer.from('\ufeff\tsymbol\tperiod\texpected\t\r\n\tTCS\tMar-2020\t5,120\t\r\n', 'utf16le'), 2],
  ['a Markdown fence', '```csv\nsymbol,period,expected\nTCS,2020-03,5120\n```\n', 3],
  ['cells kept as text', 'symbol,period,expected\nTCS,="2020-03",5120', 2],
  ['a sep= line', 'sep=:\nsymbol:period:expected\nTCS:March 2020:5 120', 3],
  ['an exponent', 'symbol;period;expected\nTCS;2020-03;5.120E+03', 2],
  ['old Mac line ends', 'symbol, period, expected\rTCS, 2020-03, "5,120"\r', 2],
  ['a note of two lines', 'note,symbol,period,expected\r\n"a\r\nb",TCS,2020-03,5120.0\r\n', 2],
  ['added midnights', 'symbol,from,to,expected\nTCS,2020-03-01 00:00:00,2020-03-31 00:00:00,5120', 2],
  ['day first', 'symbol;from;to;expected\nTCS;01.03.2020;31.03.2020;5120,00', 2],
  ['month first', 'symbol,from,to,expected\nTCS,3/1/2020 0:00,3/31/2020 12:00:00 AM,5120', 2],
  ['remarks', 'Source,symbol,period,expected,Remarks,Checked by\nyearbook,TCS,2020-03,5120,p. 4,me', 2],
  ['a total under the dates', 'symbol,period,expected\nTCS,2020-03,5120\n\n,Total:,"5,120"', 2],
  ['a total under a field', 'symbol,period,expected\nTCS,2020-03,5120\nGrand Total,,5120', 2],
  ['a total under remarks', 'Source;symbol;period;expected\nx;TCS;2020-03;5120\nTOTAL;;;5.120', 2],
  ['named months', 'symbol|from|to|expected\nTCS|1-Mar-2020|Mar 31, 2020|5120', 2],
])('%s', (_, content, line) => {
  expect(read(content)).toEqual([
    { line, span: MARCH, filters: new Map([['symbol', 'TCS']]), sum: null, expected: '5120' },
  ]);
});

test('a last row that is not the sum of the others is a check, where a field can have its label', () => {
  const symbols = (content) => read(content).map(({ filters }) => filters.get('symbol'));
  expect(symbols('symbol,expected\nA,1\nTOTAL,7')).toEqual(['A', 'TOTAL']);
  expect(symbols('symbol,period,expected\nA,2020,1\nTOTAL,2020,1')).toEqual(['A', 'TOTAL']);
  expect(symbols('symbol,expected,note\nA,1,\n,1,Total')).toEqual(['A', undefined]);
});

test('lines are counted through cells that have line breaks', () => {
  expect(read('expected,note\r\n1,"a\r\n\r\nb"\r\n\r\n2,\r\n').map(({ line }) => line)).toEqual([2, 6]);
});

test('fields are found by a loose name, and by a trailing _ where the file has a column of that name', () => {
  const [{ filters }] = read('Acq Name,total,note_,note,expected\n a  b ,"1,000.0",x,y,1');
  expect(Object.fromEntries(filters)).toEqual({ acqName: 'a b', total: '1000', note: 'x' });
});

test.each([
  ['sum,expected\namount,1.234', ['1.234']],
  ['sum,expected\nAmount,"-$1,23,456.50"', ['-123456.5']],
  ['sum;expected\namount;1.234\namount;7,5', ['1234', '7.5']],
])('sums in %j', (content, sums) => {
  expect(read(content).map(({ expected }) => expected)).toEqual(sums);
});

test.each([
  ['', /is empty/],
  ['symbol,expcted\nTCS,3', /"symbol,expcted", and has no column `expected`/],
  ['symbol,expected\n,\n', /has no check/],
  ['Title\nsymbl,expected\nTCS,3', /line 2: the column `symbl`.*`symbol`/],
  ['symbol,Symbol,expected\nA,B,3', /`Symbol` is there twice/],
  ['from,to,expected\n03/04/2020,05/06/2020,3', /line 2: "03\/04\/2020" could be day first or month first/],
  ['period,expected\nMar-20,3', /line 2: "Mar-20"/],
  ['from,to,expected\n2021,2020,3', /line 2.*Swap them/],
  ['from,period,expected\n2020,2020,3', /both `period` and `from`/],
  ['period,expected\n2020,5,120', /line 2: "120" is in a column with no name/],
  ['period,expected\n2020,1\n2021,2\nTotal,4', /line 4: the total is "4", but the rows above it add up to 3/],
  ['period,expected\n2020,', /line 2: the expected total is empty/],
  ['expected\n412.5', /line 2: "412.5" is not a number of records/],
  ['period,expected\n2020,5.000', /"5.000" could be 5 or 5000/],
  ['sum;expected\namount;1.234', /line 2: "1.234" could be 1.234 or 1234/],
  ['sum,expected\nsymbol,1', /`symbol` is no number field/],
  ['day,expected\nsoon,1', /"soon" under `day` is not a date/],
  ['expected,note\n1,"open\n2,x', /Quote Not Closed/],
  ['PK\u0003\u0004', /workbook \(\.xlsx/],
])('%j is refused', (content, message) => {
  expect(() => read(content)).toThrow(message);
});
