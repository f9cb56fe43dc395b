import { parquetReadObjects } from 'hyparquet';
import { readSheet } from 'read-excel-file/node';
import { expect, test } from 'vitest';
import { writeResult } from '../../src/operations/export/export-query.js';
import { openTable } from '../../src/operations/export/open-table.js';
import { readRecords } from '../../src/operations/export/read-records.js';
import { selectionOf } from '../../src/operations/export/selection.js';
import { queryTyped } from '../../src/operations/export/sql.js';
import { cellAt } from '../../src/operations/export/xlsx-cells.js';
import { configOf, datasetOf, NOW, sourceAt } from '../support/config.js';
import { QUICKEST, sharedDatabase } from '../support/databases.js';
import { newDataset, numbered, sessionOf, storeRecords } from '../support/stored.js';

const database = sharedDatabase(QUICKEST);

async function fileOf(query, format) {
  const chunks = [];
  await writeResult(queryTyped(database(), query), format, async (chunk) => void chunks.push(Buffer.from(chunk)));
  return Buffer.concat(chunks);
}

async function recordsOf({ dataset }, options) {
  const records = [];
  for await (const record of readRecords(database(), dataset, options, NOW)) records.push(record);
  return records;
}

test('a workbook is typed, keeps text as text, and rounds nothing', async () => {
  const query = `select '007' as a, '=1+1 <b>' as b, 1.5 as c, 9007199254740993 as d, date '2020-01-15' as e,
    date '1850-01-01' as f, timestamptz '2020-01-15 12:00Z' as g, null as h, true as i`;
  const [day, noon] = [new Date('2020-01-15'), new Date('2020-01-15T12:00Z')];
  expect(await readSheet(await fileOf(query, 'xlsx'))).toEqual([
    [...'abcdefghi'],
    ['007', '=1+1 <b>', 1.5, '9007199254740993', day, '1850-01-01', noon, null, true],
  ]);
  expect(cellAt('A1', { name: 'a' }, '"\\u0001\\r_x0041_"')).toContain('>_x0001__x000D__x005F_x0041_<');
  await expect(fileOf(`select repeat('x', 32768) as long`, 'xlsx')).rejects.toThrow('long has 32768 characters');
});

test('more rows than a sheet holds are refused before a byte is written', async () => {
  async function* result() {
    yield { columns: [{ name: 'n' }], rows: { length: 1_048_576 } };
  }
  await expect(writeResult(result(), 'xlsx', () => expect.unreachable())).rejects.toThrow('1,048,576 rows');
  const session = sessionOf(database(), newDataset());
  await storeRecords(session, numbered(3));
  const selection = selectionOf(session.dataset, {}, NOW);
  for (const atMost of [2, 3]) {
    const table = await openTable(database(), session.dataset, { ...selection, atMost });
    await table.close();
    expect(table.hasTooMany).toBe(atMost === 2);
  }
});

test("a query's rows go to each format", async () => {
  const query = `select n, '=x' as text, 0.5::float8 as half, 'infinity'::date as day from generate_series(1, 2000) n`;
  expect(String(await fileOf(query, 'csv'))).toMatch(/^n,text,half,day\n1,'=x,0.5,infinity\n/);
  expect(JSON.parse(await fileOf(query, 'json'))).toHaveLength(2000);
  expect(String(await fileOf(query, 'jsonl')).split('\n')).toHaveLength(2001);
  const rows = await parquetReadObjects({ file: new Uint8Array(await fileOf(query, 'parquet')).buffer });
  expect([rows.length, rows.at(-1)]).toEqual([2000, { n: 2000n, text: '=x', half: 0.5, day: 'infinity' }]);
  expect(String(await fileOf('select 1 as n where false', 'csv'))).toBe('n\n');
});

test("a partition's value is a column of the view, and chooses records", async () => {
  const source = { url_template: 'http://127.0.0.1:9/{land}?a={from}&b={to}', partitions: { land: ['de', 'fr'] } };
  const session = sessionOf(database(), newDataset({}, source));
  for (const partition of [0, 1]) await storeRecords(session, numbered(1, partition + 1), { partition });
  expect(String(await fileOf(`select id, land from ${session.dataset.name} order by 1`, 'csv'))).toBe(
    'id,land\n1,de\n2,fr\n',
  );
  expect(await recordsOf(session, { partition: 'land=fr' })).toMatchObject([{ id: 2 }]);
  await expect(recordsOf(session, { partition: 'land=it' })).rejects.toThrow('no partition land=it');
});

test('a takeover is told from a correction', async () => {
  const sources = ['archive', 'quick'].map((name) => sourceAt('http://127.0.0.1:9', { name }));
  const session = sessionOf(database(), datasetOf(configOf(sources)));
  for (const [amount, source] of [1, 0, 0].entries())
    await storeRecords(session, [{ id: 1, day: '2020-01-15', amount }], { source });
  const changes = await recordsOf(session, { changesSince: '1970' });
  expect(changes.map((each) => `${each._change} ${each._taken_over_from}`)).toEqual([
    'new null',
    'amended quick',
    'amended null',
  ]);
});
