import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { openDataset, init as writeConfig } from '../../src/index.js';
import { json, reply, serve } from '../support/server.js';
import { between, init, JUNE, MARCH, plain, RECORDS } from './support.js';

const scratch = () => mkdtempSync(join(tmpdir(), 'init-'));
const line = ({ id, day, amount }) => `${id},${day},${amount}\n`;
const column = (rows, name) => rows.map((row) => row[name]);
const series = (rows, host) => ({
  labels: { host: `host${host}` },
  values: rows.filter(({ id }) => id % 3 === host).map(({ day, id }) => [day, id]),
});

const shapes = {
  columns: [
    (rows) =>
      json({ daily: { id: column(rows, 'id'), day: column(rows, 'day'), stats: [{ sum: column(rows, 'amount') }] } }),
    { records: 'daily', shape: 'columns', map: { id: 'id', day: 'day', sum: 'stats.0.sum' } },
  ],
  'named records': [
    (rows) => json({ items: Object.fromEntries(rows.map(({ id, day }) => [`a${id}`, { day }])) }),
    { records: 'items', shape: 'keyed', map: { key: '$key' } },
  ],
  'lists in a list': [
    (rows) => json({ data: { result: [0, 1, 2].map((host) => series(rows, host)) } }),
    { records: 'data.result.*.values', map: { column_1: '0', column_2: '1', host: '../labels.host' } },
  ],
  'CSV without a header': [
    (rows) => reply(rows.map(line).join(''), 'text/csv'),
    { csv: { columns: ['column_1', 'column_2', 'column_3'] } },
  ],
};
for (const [name, [answer, keys]] of Object.entries(shapes)) {
  test(`recognises ${name}`, async () => {
    const site = await serve(({ query }) => answer(between(query.from, query.to)));
    const { source, fetch, draft } = await init(`${site.url}/items?${MARCH}`);
    expect(source).toMatchObject(keys);
    expect(draft.problem).toBeNull();
    expect(await fetch(JUNE.from, JUNE.end)).toHaveLength(JUNE.ids.length);
  });
}

for (const [start, shift] of [
  [undefined, 0],
  ['exclusive', 1],
]) {
  test(`recognises an open end with an ${start ?? 'inclusive'} start`, async () => {
    const rows = RECORDS.map(({ id, at }) => ({ id, time: at / 1000 }));
    const site = await serve(({ query }) =>
      json(rows.filter(({ time }) => time >= Number(query.since) + shift).slice(0, 100)),
    );
    const { source } = await init(`${site.url}/trades?since=1583020800`);
    expect(source.url_template).toBe(`${site.url}/trades?since={from}`);
    expect(source.window).toEqual({ format: 'unix', unit: 'second', start, end: 'open' });
  });
}

async function previewOf(config, range) {
  const dataset = await openDataset(config, { env: {} });
  return dataset.preview(range).finally(() => dataset.close());
}

test('a file gives a `path`, with {from} for the date in its name', async () => {
  const folder = scratch();
  mkdirSync(join(folder, 'my files'));
  for (const day of ['2020-03-01', '2020-03-02'])
    writeFileSync(join(folder, `my files/${day}.csv`), `id,day,amount\n${between(day, day).map(line).join('')}`);
  const config = join(folder, 'configs/a.yaml');
  expect((await writeConfig({ url: join(folder, 'my files/2020-03-02.csv'), config, env: {} })).problem).toBeNull();
  expect(parse(readFileSync(config, 'utf8')).sources[0].path).toBe('../my files/{from}.csv');
  expect((await previewOf(config, { from: '2020-03-01' })).records).toHaveLength(3);
});

test('a second config in a folder gets another dataset name', async () => {
  const folder = scratch();
  const url = join(folder, 'prices.json');
  writeFileSync(url, JSON.stringify(RECORDS.slice(0, 20).map(plain)));
  const nameOf = async (name, force) =>
    (await writeConfig({ url, config: join(folder, name), force, env: {} })).dataset;
  expect([await nameOf('a.yaml'), await nameOf('b.json'), await nameOf('a.yaml', true)]).toEqual([
    'prices',
    'prices_2',
    'prices',
  ]);
});

test('--module writes a starting point that runs', async () => {
  const site = await serve(({ query }) => json({ data: [{ id: 'a', date: query.from }] }));
  const config = join(scratch(), 'backfill.yaml');
  await writeConfig({ url: `${site.url}/items`, module: true, config, env: {} });
  expect(site.requests).toEqual([]);
  const { problem, records } = await previewOf(config, { from: '2020-03-01' });
  expect([problem, records]).toEqual([null, [{ id: 'a', date: '2020-03-01' }]]);
});
