import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { changedParts, fingerprintOf } from '../../src/config/fingerprint.js';
import { loadConfigText } from '../../src/config/load.js';
import { derivePartitions } from '../../src/sync/derive-partitions.js';
import { selectStreams } from '../../src/sync/select-streams.js';
import { NOW } from '../support/config.js';

function configWith(source, folder = '.') {
  const names = Object.keys(source.partitions ?? {}).map((name) => `&${name}={${name}}`);
  const url_template = `http://127.0.0.1/?from={from}&to={to}${names.join('')}`;
  const config = { dataset: 'prices', time: 'day', key: 'day', fields: { day: 'date' } };
  return loadConfigText(
    JSON.stringify({ ...config, sources: [{ name: 'api', url_template, ...source }] }),
    'config',
    {},
    NOW,
    folder,
  );
}

async function derived(file, content, partitions) {
  const folder = mkdtempSync(join(inject('scratch'), 'list-'));
  writeFileSync(join(folder, file), content);
  const lists = Object.entries(partitions).map(([name, from]) => [
    name,
    Array.isArray(from) ? from : { file, ...from },
  ]);
  return derivePartitions(configWith({ partitions: Object.fromEntries(lists) }, folder), { clock: { now: () => NOW } });
}

const labelsOf = async (...given) => (await derived(...given)).sources[0].partitions.map(({ label }) => label);

test.each([
  ['a.csv', '\ufeffMy symbols\r\n\r\nName;Symbol\r\n"One; first";007\r\n;\r\nTwo; NA \r\nAgain;007\r\n'],
  ['a.csv', 'Symbol\nname,symbol\nOne,="007"\nTwo,NA'],
  ['a.csv', 'A title\nSYMBOL\n007\nNA\n'],
  ['a.tsv', Buffer.from('\ufeffsymbol\tname\n007\tOne, first\nNA\tTwo\n', 'utf16le')],
  ['a.txt', '# mine\n007\n\nNA\n'],
  ['a.txt', '```\n007\nNA\n```'],
  ['a.txt', 'symbol\r007\rNA'],
  ['a.json', '["007", "NA"]'],
  ['a.json', '{"count": 2, "data": [{"Symbol": "007"}, {"symbol": "NA"}]}'],
  ['a.json', '{"0": {"symbol": "007"}, "1": {"symbol": "NA"}}'],
  ['a.jsonl', '{"symbol": "007"}\n{"symbol": "NA"}\n'],
])('the values of %s are read: %j', async (file, content) => {
  expect(await labelsOf(file, content, { symbol: { field: 'symbol' } })).toEqual(['007', 'NA']);
});

test('a plain list keeps commas and a value that is spelled like its name, and JSON keeps long numbers', async () => {
  expect(await labelsOf('a.txt', 'Paris, France\nword\nRome', { word: {} })).toEqual(['Paris, France', 'word', 'Rome']);
  expect(await labelsOf('a.json', '[12345678901234567891]', { id: {} })).toEqual(['12345678901234567891']);
});

test.each([
  ['a.csv', 'ticker,listed\nA,2020', /no header with `symbol`/],
  ['a.csv', 'symbol,listed\n', /has no values/],
  ['a.csv', 'symbol\nA', /no column `listed`/],
  ['a.csv', 'name,symbol,listed\nOne, Inc,A,2020', /line 2 has more cells/],
  ['a.csv', 'symbol,listed\nA,01/02/2020', /line 2: `listed` is "01\/02\/2020"/],
  ['a.csv', Buffer.from('symbol,listed\nZürich,2020', 'latin1'), /not UTF-8/],
  ['a.json', '[{"symbol": ["A"], "listed": null}]', /item 1: `symbol` is a list/],
  ['a.json', '[{"symbol": "..", "listed": null}]', /leads out of its path/],
])('%s is refused: %j', async (file, content, message) => {
  await expect(derived(file, content, { symbol: { field: 'symbol', since: 'listed' } })).rejects.toThrow(message);
});

test.each([
  ['a.csv', 'symbol,shares\nA,1\nB,2\nTotal,3\n'],
  ['a.csv', 'name;symbol\nOne;A\n;\nGrand Total;1\n'],
  ['a.csv', 'symbol,name\nA,One\nB,Two\nSource: the exchange'],
  ['a.txt', 'A\nB\n\nTOTAL: 2'],
  ['a.txt', 'symbol\nA\nB\n(2 rows)'],
])('a footer in %s is no partition: %j', async (file, content) => {
  await expect(labelsOf(file, content, { symbol: { field: 'symbol' } })).rejects.toThrow(/line 4 .* like a footer/);
});

test('a value that resembles a footer is kept above the last line, and so is a code', async () => {
  expect(await labelsOf('a.txt', 'Total\nSUM', { symbol: {} })).toEqual(['Total', 'SUM']);
  expect(await labelsOf('a.txt', 'Shell\nTotal Energies', { symbol: {} })).toHaveLength(2);
});

test('different fields share a row, and one field twice is combined freely', async () => {
  const file = 'owner,name\na,x\nb,y\n';
  expect(await labelsOf('a.csv', file, { owner: {}, repo: { field: 'name' }, kind: ['k'] })).toEqual([
    'kind=k, owner=a, repo=x',
    'kind=k, owner=b, repo=y',
  ]);
  expect(await labelsOf('a.csv', file, { base: { field: 'name' }, quote: { field: 'name' } })).toHaveLength(4);
});

test('a value lives from its first start to its last end, in whole units', async () => {
  const file = 'symbol,a,b\nA,2020-01-05T10:00:00Z,2020-02-01\nA,2020-03-01,2020-03-31T00:00:00Z\nB,,null';
  const dataset = await derived('a.csv', file, { symbol: { since: 'a', until: 'b' } });
  expect(selectStreams(dataset, {}).map(({ lifetime }) => lifetime)).toEqual([
    { start: Date.UTC(2020, 0, 5), end: Date.UTC(2020, 3, 1) },
    { start: -Infinity, end: Infinity },
  ]);
});

test('--partition adds up values of a name, narrows by names, and refuses what no partition has', () => {
  const dataset = configWith({ partitions: { a: [1, 2, 3], b: ['x=1', 'y'] } });
  const chosen = (...partition) => selectStreams(dataset, { partition }).map(({ name }) => name.partition);
  expect(chosen('a=1', 'a=3', 'b=x=1')).toEqual(['a=1, b=x=1', 'a=3, b=x=1']);
  expect(() => chosen('a=4')).toThrow(/"4" is not among the values of a/);
  expect(() => chosen('c=1')).toThrow(/Name one of: a, b/);
  expect(() => chosen('y')).toThrow(/name=value/);
});

test('more than 100,000 combinations are refused', async () => {
  const values = Array.from({ length: 317 }, (_, index) => index);
  expect(() => configWith({ partitions: { a: values, b: values } })).toThrow(/100,000/);
  await expect(derived('a.txt', values.join('\n'), { a: values, b: {} })).rejects.toThrow(/100,000/);
});

test('mapping a new value from outside the record changes the fingerprint, and other changes to the map do not', () => {
  const fingerprint = (map) => {
    const dataset = configWith({ map: { day: 'day', ...map } });
    return fingerprintOf(dataset, dataset.sources[0]);
  };
  const stored = fingerprint({ station: '$.station' });
  expect(changedParts(stored, fingerprint({ station: '$.station', unit: '../unit' }))).toEqual(['map: ../unit']);
  expect(changedParts(stored, fingerprint({ place: '$.station', rain: 'rain' }))).toEqual([]);
  expect(changedParts(stored, fingerprint({}))).toEqual([]);
});
